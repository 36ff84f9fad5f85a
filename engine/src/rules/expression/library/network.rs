//! IP addresses and CIDRs.

use std::net::IpAddr;

use ipnet::IpNet;

use super::conversions::not_a;
use super::{Library, argument, yes_if};
use crate::rules::expression::value::Value;

argument!(ip, Ip, IpAddr);
argument!(cidr, Cidr, IpNet);

pub(super) const LIBRARY: Library = &[
    ("ip(string) ip", |c| address(c.text(0)).map(Value::Ip)),
    ("isIP(string) bool", |c| yes_if(address(c.text(0)).is_ok())),
    ("ip.isCanonical(string) bool", |c| yes_if(address(c.text(0))?.to_string() == c.text(0))),
    ("ip family() int", |c| Ok(Value::Int(if c.ip(0).is_ipv4() { 4 } else { 6 }))),
    ("ip isUnspecified() bool", |c| yes_if(c.ip(0).is_unspecified())),
    ("ip isLoopback() bool", |c| yes_if(c.ip(0).is_loopback())),
    ("ip isLinkLocalUnicast() bool", |c| yes_if(is_link_local(c.ip(0)))),
    ("ip isLinkLocalMulticast() bool", |c| match c.ip(0) {
        IpAddr::V4(it) => yes_if(matches!(it.octets(), [224, 0, 0, _])),
        IpAddr::V6(it) => yes_if(it.segments()[0] & 0xff0f == 0xff02),
    }),
    ("ip isGlobalUnicast() bool", |c| {
        let ip = c.ip(0);
        let special = ip.is_unspecified() || ip.is_loopback() || ip.is_multicast();
        yes_if(!special && !is_link_local(ip) && !matches!(ip, IpAddr::V4(it) if it.is_broadcast()))
    }),
    ("cidr(string) cidr", |c| network(c.text(0)).map(Value::Cidr)),
    ("isCIDR(string) bool", |c| yes_if(network(c.text(0)).is_ok())),
    ("cidr containsIP(ip) bool", |c| yes_if(c.cidr(0).contains(c.ip(1)))),
    ("cidr containsIP(string) bool", |c| yes_if(c.cidr(0).contains(&address(c.text(1))?))),
    ("cidr containsCIDR(cidr) bool", |c| yes_if(c.cidr(0).contains(c.cidr(1)))),
    ("cidr containsCIDR(string) bool", |c| yes_if(c.cidr(0).contains(&network(c.text(1))?))),
    ("cidr ip() ip", |c| Ok(Value::Ip(c.cidr(0).addr()))),
    ("cidr masked() cidr", |c| Ok(Value::Cidr(c.cidr(0).trunc()))),
    ("cidr prefixLength() int", |c| Ok(Value::Int(c.cidr(0).prefix_len().into()))),
];

/// Kubernetes takes no zone, no leading zeros, and no IPv4 address that is written as IPv6.
fn address(text: &str) -> Result<IpAddr, String> {
    let address = text.parse().ok().filter(|it: &IpAddr| it.to_canonical() == *it);
    address.ok_or_else(|| not_a("IP address", text))
}

fn network(text: &str) -> Result<IpNet, String> {
    let network = text.split_once('/').and_then(|(ip, bits)| {
        let length = bits.parse().ok().filter(|it: &u8| it.to_string() == bits)?;
        IpNet::new(address(ip).ok()?, length).ok()
    });
    network.ok_or_else(|| not_a("CIDR", text))
}

fn is_link_local(ip: &IpAddr) -> bool {
    match ip {
        IpAddr::V4(it) => it.is_link_local(),
        IpAddr::V6(it) => it.is_unicast_link_local(),
    }
}
