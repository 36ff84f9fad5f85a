//! An object that is encoded once, with holes that are filled for each version.
//!
//! Every hole has a fixed width, so filling it changes none of protobuf's lengths. The holes in
//! protobuf are found by encoding the object with a marker in each.

use std::io::Write;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use fastrand::Rng;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::encoding::{Encoding, varint};

const APPS_PER_NAMESPACE: u32 = 10;
/// A multiple of 128. Times near it take five bytes as a varint.
const EPOCH: u64 = 1_780_000_000;
const LONGEST_SECRET: usize = 1401;

/// All that one version of one object differs by, but for its resourceVersion.
#[derive(Clone, Copy, Default)]
pub(super) struct Values {
    pub(super) app: u32,
    /// The object's place among those of all kinds.
    pub(super) place: u32,
    /// How often it has been created anew.
    pub(super) life: u32,
    /// How often its spec or its metadata has been written.
    pub(super) edits: u32,
    /// How often its status or its data has been written.
    pub(super) revision: u32,
}

pub(super) struct Stencil {
    slots: Vec<Slot>,
    json: Plate,
    protobuf: Option<Plate>,
}

#[derive(Default)]
struct Plate {
    bytes: Vec<u8>,
    /// The offset and the slot of each.
    holes: Vec<(usize, usize)>,
}

impl Stencil {
    /// `template` has `~slots~`. A slot's name may end in `#` and a tag, to get another value.
    pub(super) fn new(seed: u64, template: &str) -> Self {
        let template = (template.replace("~name~", "~app~-~hash~-~replica~"))
            .replace("~app~", "~word~-~number~")
            .replace("~namespace~", "tenant-~tenant~");
        let (mut names, mut slots, mut json) = (Vec::new(), Vec::new(), Plate::default());
        for (n, part) in template.split('~').enumerate() {
            if n % 2 == 0 {
                json.bytes.extend(part.bytes());
                continue;
            }
            let slot = names.iter().position(|name| *name == part).unwrap_or_else(|| {
                names.push(part);
                slots.push(Slot::new(seed, part));
                slots.len() - 1
            });
            json.holes.push((json.bytes.len(), slot));
            json.bytes.extend(slots[slot].marker(slot, Encoding::Json));
        }
        Self { slots, json, protobuf: None }
    }

    /// `transcode` turns an object's JSON into protobuf.
    pub(super) fn add_protobuf(
        &mut self,
        transcode: impl FnOnce(&[u8]) -> Result<Vec<u8>>,
    ) -> Result<()> {
        let bytes = transcode(&self.json.bytes)?;
        let slots = self.slots.iter().enumerate();
        let markers: Vec<_> = slots.map(|(n, slot)| slot.marker(n, Encoding::Protobuf)).collect();
        let hole =
            |at: usize| Some((at, markers.iter().position(|it| bytes[at..].starts_with(it))?));
        let starts = (0..bytes.len()).filter(|&at| bytes[at] & 0x7f == b'~');
        let holes: Vec<_> = starts.filter_map(hole).collect();
        ensure!(holes.len() == self.json.holes.len(), "the encodings differ in their holes");
        self.protobuf = Some(Plate { bytes, holes });
        Ok(())
    }

    pub(super) fn write(
        &self,
        encoding: Encoding,
        values: &Values,
        version: u64,
        out: &mut Vec<u8>,
    ) {
        let plate = match encoding {
            Encoding::Json => &self.json,
            Encoding::Protobuf => self.protobuf.as_ref().expect("only Go asks for protobuf"),
        };
        let start = out.len();
        out.extend_from_slice(&plate.bytes);
        for &(at, slot) in &plate.holes {
            self.slots[slot].fill(encoding, values, version, &mut out[start + at..]);
        }
    }
}

struct Slot {
    seed: u64,
    shape: Shape,
}

/// What a random value stays the same for.
#[derive(Clone, Copy)]
enum Scope {
    App,
    Release,
    Object,
    Edit,
    Revision,
}

enum Shape {
    /// In the pattern, `#` is a digit, `%` a hexadecimal one, and `@` a letter.
    Random(Scope, &'static str),
    /// So many random bytes, which JSON has in base64.
    Bytes(usize),
    /// A number of so many digits, made of the values and the version.
    Number(usize, fn(&Values, u64) -> u64),
    /// A time within so many hours of the epoch.
    Time(fn(&Values) -> u32),
}

impl Slot {
    fn new(seed: u64, name: &str) -> Self {
        const UID: &str = "%%%%%%%%-%%%%-4%%%-9%%%-%%%%%%%%%%%%";
        const DIGEST: &str = "%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%";
        let shape = match name.split_once('#').map_or(name, |(sort, _)| sort) {
            "tenant" => Shape::Number(5, |it, _| (it.app / APPS_PER_NAMESPACE).into()),
            "number" => Shape::Number(6, |it, _| it.app.into()),
            // No two replicas have the same name.
            "replica" => Shape::Number(5, |it, _| u64::from(it.place + it.life) * 7919),
            "version" => Shape::Number(9, |_, version| version),
            "generation" => Shape::Number(5, |it, _| 10_000 + u64::from(it.edits)),
            "word" => Shape::Random(Scope::App, "@@@@@@"),
            "hash" => Shape::Random(Scope::Release, "@@@@@@@@@@"),
            "owner" => Shape::Random(Scope::Release, UID),
            "tag" => Shape::Random(Scope::Release, "#.1#.#"),
            "digest" => Shape::Random(Scope::Release, DIGEST),
            "suffix" => Shape::Random(Scope::Object, "@@@@@"),
            "uid" => Shape::Random(Scope::Object, UID),
            "container" => Shape::Random(Scope::Object, DIGEST),
            "node" => Shape::Random(Scope::Object, "ip-10-0-1#-1##.internal"),
            "hostIP" => Shape::Random(Scope::Object, "10.0.1#.1##"),
            "podIP" => Shape::Random(Scope::Object, "10.1##.1##.1##"),
            "setting" => Shape::Random(Scope::Edit, UID),
            "value" => Shape::Random(Scope::Revision, UID),
            "password" => Shape::Bytes(33),
            "pem" => Shape::Bytes(LONGEST_SECRET),
            "created" => Shape::Time(|_| 0),
            "started" => Shape::Time(|_| 1),
            "edited" => Shape::Time(|it| 2 + it.edits),
            "changed" => Shape::Time(|it| 2 + it.revision),
            other => unreachable!("a template has the unknown slot {other}"),
        };
        // A Node's name has the digits of its address.
        let name = if name == "hostIP" { "node" } else { name };
        Self { seed: xxh3_64_with_seed(name.as_bytes(), seed), shape }
    }

    /// A valid value that tells the slot's `number`. In protobuf, its first seven bits are a `~`.
    fn marker(&self, number: usize, encoding: Encoding) -> Vec<u8> {
        let text = |width: usize| format!("{:_<width$}", format!("~{number:02}")).into_bytes();
        let seconds = EPOCH + 128 * number as u64 + u64::from(b'~');
        match (&self.shape, encoding) {
            (Shape::Random(_, pattern), _) => text(pattern.len()),
            (&Shape::Bytes(count), Encoding::Json) => BASE64_STANDARD.encode(text(count)).into(),
            (&Shape::Bytes(width) | &Shape::Number(width, _), _) => text(width),
            (Shape::Time(_), Encoding::Json) => rfc3339(seconds).to_string().into(),
            (Shape::Time(_), Encoding::Protobuf) => varint(seconds).collect(),
        }
    }

    /// Writes over the start of `out`.
    fn fill(&self, encoding: Encoding, values: &Values, version: u64, mut out: &mut [u8]) {
        match self.shape {
            Shape::Random(scope, pattern) => {
                let mut rng = self.rng(scope, values);
                for (byte, sign) in out.iter_mut().zip(pattern.bytes()) {
                    *byte = match sign {
                        b'#' => rng.u8(b'0'..=b'9'),
                        b'%' => b"0123456789abcdef"[rng.usize(..16)],
                        b'@' => rng.u8(b'a'..=b'z'),
                        other => other,
                    };
                }
            }
            Shape::Bytes(count) => {
                let bytes = &mut [0; LONGEST_SECRET][..count];
                self.rng(Scope::Revision, values).fill(bytes);
                match encoding {
                    Encoding::Json => {
                        _ = BASE64_STANDARD.encode_slice(bytes, out).expect("it fits")
                    }
                    Encoding::Protobuf => out[..count].copy_from_slice(bytes),
                }
            }
            Shape::Number(width, number) => {
                let mut number = number(values, version);
                for digit in out[..width].iter_mut().rev() {
                    (*digit, number) = (b'0' + (number % 10) as u8, number / 10);
                }
            }
            Shape::Time(hours) => {
                let within = self.rng(Scope::Object, values).u64(..3600);
                let seconds = EPOCH + u64::from(hours(values)) * 3600 + within;
                match encoding {
                    Encoding::Json => write!(out, "{}", rfc3339(seconds)).expect("it fits"),
                    Encoding::Protobuf => varint(seconds).zip(out).for_each(|(it, to)| *to = it),
                }
            }
        }
    }

    fn rng(&self, scope: Scope, values: &Values) -> Rng {
        let Values { app, place, life, edits, revision } = *values;
        let subject = match scope {
            Scope::App => [app, 0, 0],
            Scope::Release => [app, life, 0],
            Scope::Object => [place, life, 0],
            Scope::Edit => [place, life, edits],
            Scope::Revision => [place, life, revision],
        };
        Rng::with_seed(xxh3_64_with_seed(subject.map(u32::to_le_bytes).as_flattened(), self.seed))
    }
}

fn rfc3339(seconds: u64) -> humantime::Rfc3339Timestamp {
    humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(seconds))
}
