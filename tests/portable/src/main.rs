//! Prints the number that a WebAssembly build of the library must give too.

fn main() {
    println!("{}", ecs_portable::digest());
}
