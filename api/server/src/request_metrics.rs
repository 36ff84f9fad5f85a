//! The metrics of HTTP requests.

use std::time::Duration;

use axum::extract::MatchedPath;
use axum::http::{Method, StatusCode};
use prometheus_client::encoding::EncodeLabelSet;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

/// A client can invent a method, so all others share one label.
const METHODS: [&str; 7] = ["GET", "POST", "PUT", "DELETE", "HEAD", "OPTIONS", "PATCH"];

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct Answer {
    method: &'static str,
    route: String,
    status: u16,
}

pub(crate) struct Requests {
    answers: Family<Answer, Counter>,
    seconds: Family<[(&'static str, String); 1], Histogram>,
}

impl Requests {
    /// `routes` gives the method and the template of each route. Their failures start at zero,
    /// because Prometheus sees no increase in a series' first sample.
    pub(crate) fn new(routes: impl IntoIterator<Item = (Method, String)>) -> Self {
        let answers = Family::<Answer, Counter>::default();
        for (method, route) in routes {
            let status = StatusCode::INTERNAL_SERVER_ERROR.as_u16();
            drop(answers.get_or_create(&Answer { method: label(&method), route, status }));
        }
        let seconds =
            Family::new_with_constructor((|| Histogram::new(wakegraph_service::SECONDS)) as _);
        Self { answers, seconds }
    }

    pub(crate) fn count(
        &self,
        method: &Method,
        route: Option<&MatchedPath>,
        status: StatusCode,
        elapsed: Duration,
    ) {
        let method = label(method);
        let route = route.map_or("other", MatchedPath::as_str).to_owned();
        let answer = Answer { method, route, status: status.as_u16() };
        self.answers.get_or_create(&answer).inc();
        self.seconds.get_or_create(&[("route", answer.route)]).observe(elapsed.as_secs_f64());
    }

    pub(crate) fn register(&self, registry: &mut Registry) {
        registry.register(
            "wakegraph_http_requests",
            "Answered requests, by the template of their route. An unknown route or method is \
             `other`. The series for status 500 start at zero",
            self.answers.clone(),
        );
        registry.register(
            "wakegraph_http_request_duration_seconds",
            "The time until a reply began, which includes a poll's `wait`",
            self.seconds.clone(),
        );
    }
}

fn label(method: &Method) -> &'static str {
    METHODS.into_iter().find(|it| *it == method.as_str()).unwrap_or("other")
}
