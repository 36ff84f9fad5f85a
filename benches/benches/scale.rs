//! How wakegraph's costs grow.

fn main() -> anyhow::Result<()> {
    wakegraph_benches::scale::main()
}
