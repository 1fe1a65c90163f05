//! The `sennit` command.

mod cli;

#[global_allocator]
static ALLOCATOR: cli::Allocator<mimalloc::MiMalloc> = cli::Allocator(mimalloc::MiMalloc);

fn main() -> std::process::ExitCode {
    // Huge pages would add some 40 MB to the heap, so mimalloc is built without, and turns them off
    // for the whole process. The table of states needs them.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(false);
    cli::run().into()
}
