//! A part of the graph, as data or as a drawing.

use wakegraph_protocol::{Graph, ObjectRef};

use crate::call::Call;
use crate::graph::spelt_out;
use crate::{Client, Error, ObjectFilter};

/// Which part of the graph. The default is all of it, up to the service's default limit.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Extent {
    /// The objects, which bring their edges' targets unless there is an `around`.
    pub filter: ObjectFilter,
    /// Only edges of this type, and the objects that have one.
    pub edge_type: Option<String>,
    /// Only this object's dependencies and dependents.
    pub around: Option<ObjectRef>,
    /// How many hops from `around`: one unless given, and 0 is unlimited.
    pub depth: Option<u32>,
    /// The most nodes.
    pub limit: Option<u32>,
}

impl Extent {
    fn call(&self) -> Result<Call, Error> {
        let call = self.filter.narrow(Call::get(&["graph"])?);
        Ok(call
            .optional("type", self.edge_type.as_ref())
            .optional("around", self.around.as_ref().map(spelt_out))
            .optional("depth", self.depth)
            .optional("limit", self.limit))
    }
}

/// The language of a drawing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Drawing {
    /// Graphviz's.
    Dot,
    /// A Mermaid flowchart.
    Mermaid,
}

impl Client {
    /// A part of the graph.
    pub async fn graph(&self, extent: &Extent) -> Result<Graph, Error> {
        self.call(extent.call()?).await
    }

    /// The same, drawn. A drawing that was cut says so in a node of its own.
    pub async fn draw(&self, extent: &Extent, drawing: Drawing) -> Result<String, Error> {
        let format = match drawing {
            Drawing::Dot => "dot",
            Drawing::Mermaid => "mermaid",
        };
        self.text(extent.call()?.param("format", format)).await
    }
}
