//! All that the stand-in will serve, made ahead so that serving it costs little.

use std::io::{BufReader, BufWriter, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use foldhash::HashMap;

use super::encoding::Encoding;
use crate::workload::{Kind, Object, Workload};

pub(super) struct Script {
    pub(super) encoding: Encoding,
    /// Each Pod's index, by `namespace/name`.
    pub(super) pods: Arc<HashMap<String, usize>>,
    /// What is there at first.
    pub(super) objects: Vec<Object>,
    /// Streamed as fast as a side takes them.
    pub(super) burst: Vec<Object>,
    /// Streamed at a fixed rate.
    pub(super) paced: Vec<Object>,
    /// A change of each kind, for after the restart.
    pub(super) fresh: Vec<Object>,
}

impl Script {
    pub(super) fn new(workload: &mut Workload, burst: usize, paced: usize) -> Self {
        let names = (0..workload.count(Kind::Pod)).map(|pod| {
            let (namespace, name) = workload.pod_name(pod);
            (format!("{namespace}/{name}"), pod)
        });
        Self {
            encoding: Encoding::Json,
            pods: Arc::new(names.collect()),
            objects: workload.objects().collect(),
            burst: workload.changes(burst).collect(),
            paced: workload.changes(paced).collect(),
            fresh: Kind::ALL.map(|kind| workload.change(kind)).into(),
        }
    }

    pub(super) fn mean_pod_size(&self) -> usize {
        let pods = self.objects.iter().filter(|object| object.kind == Kind::Pod);
        pods.map(|pod| pod.body.len()).sum::<usize>() / self.pods.len()
    }

    /// The same objects, encoded by the Go peer, which has Kubernetes' own types.
    pub(super) fn in_protobuf(&self, peer: &Path) -> Result<Self> {
        let encode = |objects| {
            transcode(peer, objects)
                .with_context(|| format!("cannot encode as protobuf with {}", peer.display()))
        };
        Ok(Self {
            encoding: Encoding::Protobuf,
            pods: self.pods.clone(),
            objects: encode(&self.objects)?,
            burst: encode(&self.burst)?,
            paced: encode(&self.paced)?,
            fresh: encode(&self.fresh)?,
        })
    }
}

fn transcode(peer: &Path, objects: &[Object]) -> Result<Vec<Object>> {
    let mut command = Command::new(peer);
    let mut child =
        command.arg("-transcode").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut input = BufWriter::new(child.stdin.take().expect("it is piped"));
    let mut output = BufReader::new(child.stdout.take().expect("it is piped"));
    let encoded = std::thread::scope(|scope| {
        // If this fails, so does the reading below.
        scope.spawn(move || {
            objects.iter().try_for_each(|object| {
                input
                    .write_all(&[object.kind.name().as_bytes(), b" ", &object.body, b"\n"].concat())
            })
        });
        let read = move |object: &Object| -> Result<Object> {
            let mut length = [0; 4];
            output.read_exact(&mut length)?;
            let mut body = vec![0; u32::from_be_bytes(length) as usize];
            output.read_exact(&mut body)?;
            Ok(Object { body: body.into(), ..*object })
        };
        objects.iter().map(read).collect()
    });
    ensure!(child.wait()?.success(), "{} failed", peer.display());
    encoded
}
