package wakegraph

import (
	"cmp"
	"os"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

// An Option configures a [Source]. Options win over the environment.
type Option func(*config)

type config struct {
	servers   []string
	token     string
	tokenFile string
	caFile    string
	cluster   string
	rules     []byte
	object    client.Object
	fallback  time.Duration

	predicates []predicate.Predicate

	// silence is how long a stream may say nothing. The service sends a
	// heartbeat after ten idle seconds.
	silence time.Duration
	// patience is how long one attempt at a request waits for the cache.
	patience time.Duration
	// assumedLag is how far behind a cache is taken to be if there is no telling.
	assumedLag time.Duration
}

func newConfig(options []Option) config {
	c := config{
		servers:    []string{cmp.Or(os.Getenv("WAKEGRAPH_SERVER"), "http://127.0.0.1:7420")},
		token:      os.Getenv("WAKEGRAPH_TOKEN"),
		tokenFile:  os.Getenv("WAKEGRAPH_TOKEN_FILE"),
		caFile:     os.Getenv("WAKEGRAPH_CA_FILE"),
		cluster:    "default",
		fallback:   time.Minute,
		silence:    35 * time.Second,
		patience:   3 * time.Second,
		assumedLag: 10 * time.Second,
	}
	for _, option := range options {
		option(&c)
	}
	return c
}

// WithServer gives the service's URLs. An argument may hold several, separated
// by commas. They are tried in turn, and the one that works is kept.
//
// The default is $WAKEGRAPH_SERVER, or else http://127.0.0.1:7420.
func WithServer(urls ...string) Option {
	return func(c *config) { c.servers = urls }
}

// WithToken gives a bearer token. The default is $WAKEGRAPH_TOKEN.
func WithToken(token string) Option {
	return func(c *config) { c.token, c.tokenFile = token, "" }
}

// WithTokenFile names a file that holds a bearer token. It is read for every
// call, so a mounted Secret may rotate. The default is $WAKEGRAPH_TOKEN_FILE,
// which wins over $WAKEGRAPH_TOKEN.
//
// With no token at all, the one that the Pod projects to
// /var/run/secrets/wakegraph.dev/token is used, if there is one. The Pod's
// default token is refused.
func WithTokenFile(path string) Option {
	return func(c *config) { c.token, c.tokenFile = "", path }
}

// WithCAFile names a PEM file of the certificates to trust, in place of the
// system's. It is read at the start. The default is $WAKEGRAPH_CA_FILE.
func WithCAFile(path string) Option {
	return func(c *config) { c.caFile = path }
}

// WithCluster gives the service's name for the manager's cluster. The default
// is "default".
func WithCluster(name string) Option {
	return func(c *config) { c.cluster = name }
}

// WithRules gives rules, as YAML or JSON, for the leader to apply each time that
// it connects. A service that has lost them thus gets them back.
//
// It needs a token with the scope admin. With a lesser one, requests still arrive
// and the fallback runs as well, because the source cannot tell whether the
// service's rules are its own.
func WithRules(rules []byte) Option {
	return func(c *config) { c.rules = rules }
}

// WithPredicates gives the predicates that say which objects the controller may
// reconcile, such as those for pausing and ownership. Pass what the builder's For
// and WithEventFilter have: the builder does not apply them to a raw source.
//
// An object is enqueued, for a request or by the fallback, only if each predicate
// passes its present state both as a create event and as a generic event. One
// that has been deleted has no state to judge, and is enqueued. The option may be
// given several times.
//
// Predicates that only compare an update's two states, such as
// GenerationChangedPredicate, thus pass everything, and a GenericFunc that is
// always false refuses every wake, which is logged once. A refused request is done
// without a reconcile. An object that has yet to reach the cache is enqueued when
// it does, and one whose kind has no informer is read from the API server. If a
// kind is cached in several forms, predicates get the type given to [WithKind], or
// else the typed object.
func WithPredicates(predicates ...predicate.Predicate) Option {
	return func(c *config) { c.predicates = append(c.predicates, predicates...) }
}

// WithKind says that the controller reconciles every object like this one, until
// its rule is known to say otherwise. The fallback needs that if the service has
// not answered since the operator started, unless [WithRules] holds the rule.
func WithKind(object client.Object) Option {
	return func(c *config) { c.object = object }
}

// WithFallbackPeriod sets how often every object is enqueued while the service
// cannot be relied on. The default is a minute.
func WithFallbackPeriod(period time.Duration) Option {
	return func(c *config) { c.fallback = period }
}
