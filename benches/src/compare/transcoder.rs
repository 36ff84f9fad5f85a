//! Turns JSON into protobuf through the Go program, which has Kubernetes' own types.

use std::io::{Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};

pub(super) struct Transcoder(Child);

impl Transcoder {
    pub(super) fn start(program: &Path) -> Result<Self> {
        let mut command = Command::new(program);
        let child = command.arg("-transcode").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        child.map(Self).with_context(|| format!("cannot start {}", program.display()))
    }

    pub(super) fn encode(&mut self, kind: &str, json: &[u8]) -> Result<Vec<u8>> {
        let input = self.0.stdin.as_mut().expect("it is piped");
        input.write_all(&[kind.as_bytes(), b" ", json, b"\n"].concat())?;
        let (output, mut length) = (self.0.stdout.as_mut().expect("it is piped"), [0; 4]);
        output.read_exact(&mut length).with_context(|| format!("Go cannot encode a {kind}"))?;
        let mut body = vec![0; u32::from_be_bytes(length) as usize];
        output.read_exact(&mut body)?;
        Ok(body)
    }
}

impl Drop for Transcoder {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.0.wait();
    }
}
