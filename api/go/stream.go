package wakegraph

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
)

// window is the most leases that one subscription holds.
const window = "256"

// subscribe hands each request to accept until ctx ends, connecting again as
// often as it takes.
func (s *Subscription) subscribe(ctx context.Context, accept func(request)) {
	var pause backoff
	var logged string
	for {
		greeted, err := s.stream(ctx, accept)
		s.setSubscribed(false)
		if ctx.Err() != nil {
			return
		}
		if !greeted.IsZero() {
			logged = ""
			// A service that greets and then fails is still backed off from.
			if time.Since(greeted) > 5*time.Second {
				pause.reset()
			}
		}
		if statusOf(err) == http.StatusNotFound {
			s.health.forgotten.Store(true)
		}
		if err.Error() != logged {
			logged = err.Error()
			s.log.Error(err, "Not subscribed; trying again")
		}
		if !sleep(ctx, pause.next(err)) {
			return
		}
	}
}

// stream is one connection. It returns when the service said hello, if it did,
// and why the connection ended.
func (s *Subscription) stream(ctx context.Context, accept func(request)) (greeted time.Time, err error) {
	// If the rules are refused, those that the service has are better than none.
	if err := s.applyRules(ctx); err != nil && isTransient(err) {
		return greeted, err
	}
	if err := s.describe(ctx); err != nil {
		return greeted, err
	}
	query := url.Values{"cluster": {s.cluster}, "window": {window}}
	body, err := s.service.open(ctx, http.MethodGet, s.path("/requests?"+query.Encode()), nil, s.silence)
	if err != nil {
		return greeted, err
	}
	defer body.Close()
	for lines := json.NewDecoder(body); ; {
		f, err := readFrame(lines)
		if err != nil {
			return greeted, err
		}
		switch f.Type {
		case "hello":
			greeted = time.Now()
			s.log.Info("Subscribed")
			s.setBlind(f.Blind)
			s.setSubscribed(true)
			s.recoverForgotten(ctx)
		case "heartbeat":
			s.setBlind(f.Blind)
		case "reconcile":
			accept(f.request)
		}
	}
}

// readFrame leaves a frame of an unknown type empty, whatever its fields hold.
func readFrame(lines *json.Decoder) (frame, error) {
	var f frame
	err := lines.Decode(&f)
	mistyped := errors.As(err, new(*json.UnmarshalTypeError))
	switch {
	case err == nil:
		return f, nil
	case mistyped && f.Type != "hello" && f.Type != "heartbeat" && f.Type != "reconcile":
		return frame{}, nil
	case errors.Is(err, io.EOF):
		return f, errors.New("the service ended the subscription")
	default:
		return f, fmt.Errorf("reading the subscription: %w", err)
	}
}

func (s *Subscription) applyRules(ctx context.Context) error {
	if len(s.rules) == 0 {
		return nil
	}
	var reply rulesReply
	// The service answers once the rules cover every stored object, which takes time.
	err := s.service.exchange(ctx, http.MethodPost, "/v1/rules", s.rules, 2*time.Minute, &reply)
	if err != nil {
		if !isTransient(err) && !s.health.rulesRefused.Swap(true) {
			message := "The service refused the rules"
			if statusOf(err) == http.StatusForbidden {
				message += "; with a worker's token, leave out WithRules and have an admin apply them"
			}
			s.log.Error(err, message)
		}
		return err
	}
	s.health.rulesRefused.Store(false)
	if len(reply.Changed) > 0 {
		s.health.forgotten.Store(true)
	}
	if len(reply.Changed)+len(reply.Warnings) > 0 {
		s.log.Info("Applied the rules", "changed", reply.Changed, "warnings", reply.Warnings)
	}
	return nil
}

// describe learns what the service says of the controller.
func (s *Subscription) describe(ctx context.Context) error {
	var info controllerInfo
	if err := s.service.call(ctx, http.MethodGet, s.path(""), nil, &info); err != nil {
		return err
	}
	s.setBlind(info.Blind)
	s.leases.setTerm(info.Lease)
	return s.learnFor(info.For)
}
