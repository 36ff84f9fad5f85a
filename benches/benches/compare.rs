//! wakegraph beside kube-rs and controller-runtime. The Rust sides are this program too.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> anyhow::Result<()> {
    wakegraph_benches::compare::main()
}
