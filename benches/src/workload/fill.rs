//! Fills the `~slots~` of a template with the values of one version of one object.

use std::fmt::{self, Write};
use std::time::{Duration, UNIX_EPOCH};

use base64::prelude::{BASE64_STANDARD, Engine};
use fastrand::Rng;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::template::word;
use super::{History, Kind};

const HEX: &[u8] = b"0123456789abcdef";
/// What Kubernetes makes names of.
const NAME: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";
const NODES: usize = 2000;

pub(super) struct Filler {
    pub(super) seed: u64,
    pub(super) kind: Kind,
    pub(super) index: usize,
    pub(super) app: usize,
    pub(super) namespace: usize,
    pub(super) history: History,
    pub(super) version: u64,
}

impl Filler {
    pub(super) fn fill(&self, template: &str) -> String {
        let mut out = String::with_capacity(template.len() + 1024);
        self.write(&mut out, template).expect("a String takes any text");
        out
    }

    fn write(&self, out: &mut String, template: &str) -> fmt::Result {
        template.split('~').enumerate().try_for_each(|(n, part)| match n % 2 {
            0 => out.write_str(part),
            _ => self.slot(out, part),
        })
    }

    /// A slot's name may end in `#` and a tag, to get another value of the same sort.
    fn slot(&self, out: &mut String, slot: &str) -> fmt::Result {
        let revision = self.history.revision;
        // A container's updates go round: it fails its probe, and then it is restarted and ready.
        let (ready, restarts) = (revision.is_multiple_of(2), revision / 2);
        let node = || self.of_object("node", 0).usize(..NODES);
        match slot.split_once('#').map_or(slot, |(sort, _)| sort) {
            "namespace" => {
                let mut rng = self.rng(slot, [self.namespace as u64, 0, 0, 0]);
                write!(out, "{}-{}", word(&mut rng), self.namespace)
            }
            "app" => write!(out, "{}-{}", word(&mut self.of_app(slot)), self.app),
            "hash" => letters(out, self.of_app(slot), NAME, 10),
            "name" => {
                self.write(out, "~app~-~hash~-")?;
                letters(out, self.of_object(slot, 0), NAME, 4)?;
                // No two replicas have the same name.
                out.write_char(NAME[self.index % NAME.len()].into())
            }
            "suffix" => letters(out, self.of_object(slot, 0), NAME, 5),
            "uid" => uid(out, self.of_object(slot, 0)),
            "owner" => uid(out, self.of_app(slot)),
            "version" => write!(out, "{}", self.version),
            "tag" => {
                let mut rng = self.of_app(slot);
                write!(out, "{}.{}.{}", rng.u8(..9), rng.u8(..40), rng.u8(..20))
            }
            "digest" => letters(out, self.of_app(slot), HEX, 64),
            "container" => letters(out, self.of_object(slot, restarts), HEX, 64),
            "node" => write!(out, "ip-10-0-{}-{}.internal", node() / 250, node() % 250 + 1),
            "hostIP" => write!(out, "10.0.{}.{}", node() / 250, node() % 250 + 1),
            "podIP" => {
                let mut rng = self.of_object(slot, 0);
                write!(out, "10.{}.{}.{}", rng.u8(64..128), rng.u8(..), rng.u8(1..255))
            }
            "created" => self.time(out, slot, 0),
            "started" => self.time(out, slot, restarts * 2),
            "changed" => self.time(out, slot, revision),
            "ready" => write!(out, "{ready}"),
            "condition" if ready => out.write_str(r#""True""#),
            "condition" => out.write_str(r#""False","reason":"ContainersNotReady""#),
            "restarts" => write!(out, "{restarts}"),
            "password" => base64(out, self.of_object(slot, revision), 32),
            "pem" => base64(out, self.of_object(slot, revision), 1400),
            other => unreachable!("a template has the unknown slot {other}"),
        }
    }

    /// Each revision has an hour of its own, so that every update changes the content.
    fn time(&self, out: &mut String, slot: &str, revision: u32) -> fmt::Result {
        let born = 1_780_000_000 + self.of_object("born", 0).u64(..90 * 86_400);
        let jitter = self.of_object(slot, revision).u64(..if revision == 0 { 20 } else { 3600 });
        let time = UNIX_EPOCH + Duration::from_secs(born + u64::from(revision) * 3600 + jitter);
        write!(out, "{}", humantime::format_rfc3339_seconds(time))
    }

    pub(super) fn of_app(&self, slot: &str) -> Rng {
        self.rng(slot, [self.app as u64, 0, 0, 0])
    }

    fn of_object(&self, slot: &str, revision: u32) -> Rng {
        let life = self.history.life.into();
        self.rng(slot, [self.index as u64, self.kind as u64, life, revision.into()])
    }

    fn rng(&self, slot: &str, subject: [u64; 4]) -> Rng {
        let seed = xxh3_64_with_seed(slot.as_bytes(), self.seed);
        Rng::with_seed(xxh3_64_with_seed(subject.map(u64::to_le_bytes).as_flattened(), seed))
    }
}

fn letters(out: &mut String, mut rng: Rng, alphabet: &[u8], count: usize) -> fmt::Result {
    (0..count).try_for_each(|_| out.write_char(alphabet[rng.usize(..alphabet.len())].into()))
}

fn uid(out: &mut String, mut rng: Rng) -> fmt::Result {
    let (a, b, c) = (rng.u32(..), rng.u16(..), rng.u16(0x4000..0x5000));
    let (d, e) = (rng.u16(0x8000..0xc000), rng.u64(..1 << 48));
    write!(out, "{a:08x}-{b:04x}-{c:04x}-{d:04x}-{e:012x}")
}

fn base64(out: &mut String, mut rng: Rng, length: usize) -> fmt::Result {
    let mut bytes = vec![0; length];
    rng.fill(&mut bytes);
    out.write_str(&BASE64_STANDARD.encode(bytes))
}
