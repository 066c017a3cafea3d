//! The workloads, each written once against the traits that the libraries implement.

pub(crate) mod entities;
pub(crate) mod frame;
pub(crate) mod iteration;
pub(crate) mod kernels;
pub(crate) mod relations;
pub(crate) mod traits;
mod trial;

pub use trial::{Sample, Trial};

/// Builds a workload for one library, at a size that is [`N`](crate::N) in published figures.
pub type SetUp = fn(Workload, usize) -> Trial;

/// The threads that parallel work may use.
pub const THREADS: usize = 2;

/// Limits rayon to [`THREADS`] and keeps freed memory mapped. Call it once, before any workload.
pub fn prepare_process() {
    crate::heap::keep_freed_memory();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(THREADS);
    pool.build_global().expect("rayon has not started yet");
}

/// How a workload is measured.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Measure {
    /// The time of this many passes, after one that warms the caches.
    Passes(usize),
    /// The time of one pass, which uses the world up.
    Once,
    /// The growth of the heap in one pass.
    Heap,
}

macro_rules! workloads {
    ($($variant:ident $name:literal $target:literal $measure:expr, $what:literal;)*) => {
        /// Something that libraries are compared on.
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum Workload {
            $(#[doc = $what] $variant,)*
        }

        impl Workload {
            /// Every workload, in the order of the published table.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name in tables and on the command line.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// The speed-up over the fastest peer that we aim for.
            pub fn target(self) -> f64 {
                match self { $(Self::$variant => $target,)* }
            }

            /// How it is measured.
            pub fn measure(self) -> Measure {
                use Measure::*;
                match self { $(Self::$variant => $measure,)* }
            }
        }
    };
}

workloads! {
    IterSmall "iter2_10k" 1.8 Passes(300), "`pos += vel` on N/10 entities.";
    Iter "iter2" 1.2 Passes(30), "The same on N.";
    IterLarge "iter2_1m" 1.1 Passes(5), "The same on 10 N.";
    IterChurned "iter2_churned" 1.2 Passes(30), "After 3 N random respawns and re-inserts.";
    IterKinds "iter2_kinds" 1.2 Passes(100), "Eight bundles spawned in turn, of which two match.";
    IterTracked "iter2_tracked" 1.0 Passes(30), "`Pos` has change tracking.";
    IterFragmented "iter_fragmented" 1.2 Passes(30), "Each of ten tags is on a random half.";
    IterHalf "iter2_half" 0.6 Passes(50), "`Vel` was added later to a random half.";
    IterFiltered "iter_filtered" 0.6 Passes(50), "With a random 50% tag, without a random 10% tag.";
    IterRare "iter2_rare" 0.3 Passes(1000), "`Vel` was added later to a random 1%.";
    SpawnBatch "spawn_batch" 1.0 Once, "N entities of four components, in one call.";
    SpawnEach "spawn_each" 2.0 Once, "The same, one call each.";
    Despawn "despawn" 3.0 Once, "All of them, in random order.";
    AddRemove "add_remove" 2.0 Passes(2), "A fifth component, in random order: 2 N operations.";
    RandomGet "random_get" 1.0 Passes(5), "`Pos` by id, in random order.";
    Frame "frame" 2.0 Once, "Three systems; 2% gain or lose a status, 1% respawn, 10% look-ups.";
    ParHeavy "par_heavy" 0.95 Passes(2), "Heavy arithmetic on each entity, on two threads.";
    Link "link" 5.0 Once, "N children to N/10 random parents.";
    Reparent "reparent" 5.0 Once, "Each of those children to another random parent.";
    UnlinkWide "unlink_wide" 5.0 Once, "One parent's N children, in random order.";
    CascadeDespawn "cascade_despawn" 5.0 Once, "The root of a tree of fan-out ten.";
    Traverse "traverse" 2.0 Passes(5), "`Pos` propagated down that tree.";
    QueryByParent "query_by_parent" 2.0 Passes(30), "The children of the 10% of parents with a tag.";
    ManyLink "m2m_link" 10.0 Once, "N/10 entities, eight random links each.";
    ManyUnlink "m2m_unlink" 10.0 Once, "Those links removed, in random order.";
    Bytes "bytes" 1.0 Heap, "Heap per entity after `spawn_batch`.";
    BytesLinked "bytes_linked" 2.0 Heap, "Heap per entity, parents included, after `link`.";
}
