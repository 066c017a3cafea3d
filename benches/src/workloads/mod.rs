//! The workloads, each written once against the traits that the libraries implement.

pub(crate) mod entities;
pub(crate) mod frame;
pub(crate) mod iteration;
pub(crate) mod kernels;
pub(crate) mod relations;
pub(crate) mod traits;
mod trial;

pub(crate) use trial::digest;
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
    /// As `Passes`, on one world for all rounds, since it takes long to build.
    Kept(usize),
    /// The time of one pass, which uses the world up.
    Once,
    /// The growth of the heap in one pass.
    Heap,
}

#[cfg(test)]
impl Measure {
    pub(crate) fn at_most(self, most: usize) -> Self {
        match self {
            Self::Passes(passes) | Self::Kept(passes) => Self::Passes(passes.min(most)),
            once => once,
        }
    }
}

macro_rules! workloads {
    ($($group:literal {$(
        $variant:ident $name:literal $target:literal $(/ $best:literal)? $measure:expr, $what:literal;
    )*})*) => {
        /// Something that libraries are compared on.
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum Workload {
            $($(#[doc = $what] $variant,)*)*
        }

        impl Workload {
            /// Every workload, in the order of the published table.
            pub const ALL: &[Self] = &[$($(Self::$variant,)*)*];

            /// Its name in tables and on the command line.
            pub fn name(self) -> &'static str {
                match self { $($(Self::$variant => $name,)*)* }
            }

            /// The name of the rows that it is shown with, which also selects them on the command line.
            pub fn group(self) -> &'static str {
                match self { $($(Self::$variant => $group,)*)* }
            }

            /// The speed-ups over the fastest peer that we aim for, in the default form and in the best.
            /// Zero stands for none.
            pub fn targets(self) -> (f64, f64) {
                match self { $($(Self::$variant => ($target, 0.0 $(+ $best)?),)*)* }
            }

            /// How it is measured.
            pub fn measure(self) -> Measure {
                use Measure::*;
                match self { $($(Self::$variant => $measure,)*)* }
            }
        }
    };
}

workloads! {
    "lived-in" {
        Whole "no_holes" 0.0 Passes(100), "`position += velocity * dt` on N/5 entities.";
        Dead1 "dead_1" 2.5 / 3.0 Passes(100), "The same after 1% have died, at random.";
        Dead5 "dead_5" 1.0 / 2.0 Passes(100), "After 5% have died.";
        Frozen5 "frozen_5" 1.0 / 2.0 Passes(100), "5% have a tag that the query excludes.";
        Dead30 "dead_30" 1.0 / 2.5 Passes(100), "After 30% have died.";
        Survivors "survivors" 0.2 / 2.5 Kept(50), "2% of 10 N survive.";
        Assembled "assembled" 1.0 / 2.5 Passes(100), "Two kinds in turn, each built by inserts.";
        StateMachine "state_machine" 0.95 Passes(30), "A kernel that branches, after 5% have died.";
        Matrices "matrices" 0.95 Passes(30), "A 4×4 matrix from a position and a rotation, likewise.";
    }
    "idioms" {
        ForLoop "for_loop" 1.0 Passes(100), "`no_holes` as a `for` loop.";
        IterForEach "iter_for_each" 0.0 Passes(100), "The same through an iterator's `for_each`.";
        IterSum "iter_sum" 1.0 Passes(300), "An iterator's `map` and `sum` of a `u32`.";
        OptionNone "option_none" 1.0 Passes(100), "With an `Option` that no entity has.";
        Option30 "option_30" 1.0 Passes(100), "With one that 30% have.";
        Tiny "tiny" 1.0 Passes(30_000), "A query on 20 entities.";
        Single "single" 0.5 Kept(20_000), "A query with one match among 10 N entities.";
    }
    "iteration" {
        IterSmall "iter2_10k" 1.8 Passes(300), "`pos += vel` on N/10 entities.";
        Iter "iter2" 1.2 Passes(30), "The same on N.";
        IterLarge "iter2_1m" 1.1 Passes(5), "The same on 10 N.";
        IterChurned "iter2_churned" 1.2 Passes(30), "After 3 N random respawns and re-inserts.";
        IterKinds "iter2_kinds" 1.2 Passes(100), "Eight bundles spawned in turn, of which two match.";
        IterTracked "iter2_tracked" 1.0 Passes(30), "`Pos` has change tracking.";
        IterFragmented "iter_fragmented" 1.2 Passes(30), "Each of ten tags is on a random half.";
        IterHalf "iter2_half" 0.6 / 2.0 Passes(50), "`Vel` was added later to a random half.";
        IterFiltered "iter_filtered" 0.6 / 2.0 Passes(50), "With a random 50% tag, without a random 10% tag.";
        IterRare "iter2_rare" 0.3 / 2.0 Passes(1000), "`Vel` was added later to a random 1%.";
        ParHeavy "par_heavy" 0.95 Passes(2), "Heavy arithmetic on each entity, on two threads.";
    }
    "entities" {
        SpawnBatch "spawn_batch" 1.3 Once, "N entities of four components, in one call.";
        SpawnEach "spawn_each" 2.0 Once, "The same, one call each.";
        Despawn "despawn" 3.0 Once, "All of them, in random order.";
        AddRemove "add_remove" 2.0 Passes(2), "A fifth component, in random order: 2 N operations.";
        RandomGet "random_get" 1.0 Passes(5), "`Pos` by id, in random order.";
        Frame "frame" 2.0 Once, "Three systems; 2% gain or lose a status, 1% respawn, 10% look-ups.";
    }
    "relations" {
        Link "link" 5.0 / 7.0 Once, "N children to N/10 random parents.";
        Reparent "reparent" 5.0 / 7.0 Once, "Each of those children to another random parent.";
        UnlinkWide "unlink_wide" 5.0 Once, "One parent's N children, in random order.";
        CascadeDespawn "cascade_despawn" 5.0 Once, "The root of a tree of fan-out ten.";
        Traverse "traverse" 3.0 Passes(5), "`Pos` propagated down that tree.";
        QueryByParent "query_by_parent" 2.0 Passes(30), "The children of the 10% of parents with a tag.";
        Join "join" 3.0 Passes(30), "Of ten ships at each of N/100 planets and N/100 moons, those at a planet that their faction rules.";
        ManyLink "m2m_link" 10.0 Once, "N/10 entities, eight random links each.";
        ManyUnlink "m2m_unlink" 10.0 Once, "Those links removed, in random order.";
        Instantiate "instantiate" 0.0 Once, "N/5 entities, as copies of a prefab of 21.";
    }
    "memory" {
        Bytes "bytes" 1.0 Heap, "Heap per entity after `spawn_batch`.";
        BytesLinked "bytes_linked" 2.0 Heap, "Heap per entity, parents included, after `link`.";
    }
    "ecs_bench_suite" {
        SuiteInsert "suite_insert" 0.0 Once, "N/10 entities with a matrix and three vectors.";
        SuiteIter "suite_iter" 0.0 Passes(200), "`position += velocity` on those.";
        SuiteFragmented "suite_fragmented" 0.0 Passes(2000), "One type over 26 kinds of 20 entities.";
        SuiteSchedule "suite_schedule" 0.0 Passes(100), "Three systems that swap two floats.";
        SuiteHeavy "suite_heavy" 0.0 Passes(3), "100 inversions of N/100 matrices, on two threads.";
        SuiteAddRemove "suite_add_remove" 0.0 Passes(5), "A second float on and off N/10 entities.";
        SuiteText "suite_text" 0.0 Passes(1), "N/100 entities to RON and back.";
        SuiteBinary "suite_binary" 0.0 Passes(10), "The same to bytes and back.";
    }
    "ecs_benchmark" {
        Coins6Of1 "coins_6_1" 0.0 Kept(30), "Each of 6 floats is on a random half; a query on one.";
        Coins6Of4 "coins_6_4" 0.0 Kept(100), "A query on four of those.";
        Coins10Of1 "coins_10_1" 0.0 Kept(30), "One of 10.";
        Coins10Of4 "coins_10_4" 0.0 Kept(100), "Four of 10.";
        Coins10Of8 "coins_10_8" 0.0 Kept(300), "Eight of 10.";
        Coins16Of1 "coins_16_1" 0.0 Kept(5), "One of 16.";
        Coins16Of4 "coins_16_4" 0.0 Kept(30), "Four of 16.";
        Coins16Of8 "coins_16_8" 0.0 Kept(300), "Eight of 16.";
        Forest "forest" 0.0 Passes(5), "An offset propagated down N/100 trees of fan-out 5, 5 and 2.";
    }
}
