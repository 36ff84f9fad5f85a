//! The flags that turn off the edge types that nobody wrote.

use clap::Args;
use clap::builder::BoolishValueParser;
use wakegraph_engine::Knowledge;

#[derive(Args, Clone, Copy)]
pub(crate) struct KnowledgeFlags {
    /// Leave out the edge types that ship for well-known operators
    #[arg(long, env = "WAKEGRAPH_NO_PACKS", value_parser = BoolishValueParser::new())]
    no_packs: bool,
    /// Infer no edge types from the schemas of CustomResourceDefinitions
    #[arg(long, env = "WAKEGRAPH_NO_INFER", value_parser = BoolishValueParser::new())]
    no_infer: bool,
}

impl From<KnowledgeFlags> for Knowledge {
    fn from(flags: KnowledgeFlags) -> Self {
        Self { packs: !flags.no_packs, inference: !flags.no_infer }
    }
}
