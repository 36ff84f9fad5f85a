//! The types of values.

use std::fmt;

/// A type, without those of its items.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    /// Not known until the expression is evaluated.
    Dyn,
    /// In a signature, any kind that has an order.
    Ordered,
    Null,
    Bool,
    Int,
    Uint,
    Double,
    String,
    Bytes,
    List,
    Map,
    Optional,
    Type,
    Timestamp,
    Duration,
    Quantity,
    Ip,
    Cidr,
    Url,
    Semver,
    /// A string that a function takes as a regular expression.
    Pattern,
}

/// Each kind with its name in signatures and messages, and the identifier that CEL has for it.
const NAMES: [(Kind, &str, Option<&str>); 21] = [
    (Kind::Dyn, "dyn", None),
    (Kind::Ordered, "ordered", None),
    (Kind::Null, "null", Some("null_type")),
    (Kind::Bool, "bool", Some("bool")),
    (Kind::Int, "int", Some("int")),
    (Kind::Uint, "uint", Some("uint")),
    (Kind::Double, "double", Some("double")),
    (Kind::String, "string", Some("string")),
    (Kind::Bytes, "bytes", Some("bytes")),
    (Kind::List, "list", Some("list")),
    (Kind::Map, "map", Some("map")),
    (Kind::Optional, "optional", Some("optional_type")),
    (Kind::Type, "type", Some("type")),
    (Kind::Timestamp, "timestamp", Some("google.protobuf.Timestamp")),
    (Kind::Duration, "duration", Some("google.protobuf.Duration")),
    (Kind::Quantity, "quantity", None),
    (Kind::Ip, "ip", Some("net.IP")),
    (Kind::Cidr, "cidr", Some("net.CIDR")),
    (Kind::Url, "url", None),
    (Kind::Semver, "semver", None),
    (Kind::Pattern, "pattern", None),
];

impl Kind {
    pub(super) fn named(name: &str) -> Option<Self> {
        NAMES.iter().find(|it| it.1 == name).map(|it| it.0)
    }

    pub(super) fn of_identifier(identifier: &str) -> Option<Self> {
        NAMES.iter().find(|it| it.2 == Some(identifier)).map(|it| it.0)
    }

    pub(super) fn identifier(self) -> Option<&'static str> {
        NAMES.iter().find(|it| it.0 == self)?.2
    }

    /// Whether a value of the kind `given` may do where this one is wanted.
    pub(super) fn admits(self, given: Self) -> bool {
        self == given
            || matches!((self, given), (Self::Dyn, _) | (_, Self::Dyn))
            || (self, given) == (Self::Pattern, Self::String)
            || (self == Self::Ordered && given.is_ordered())
    }

    /// The kind of what is either this or `other`.
    pub(super) fn or(self, other: Self) -> Self {
        if self == other { self } else { Self::Dyn }
    }

    pub(super) fn is_ordered(self) -> bool {
        use Kind::*;
        matches!(self, Bool | Int | Uint | Double | String | Bytes | Timestamp | Duration)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(NAMES.iter().find(|it| it.0 == *self).map_or("", |it| it.1))
    }
}
