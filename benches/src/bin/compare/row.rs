//! One workload, measured on every contender.

use ecs_benches::cli::Fallible;
use ecs_benches::libraries::{Contender, FLOOR, OURS};
use ecs_benches::median;
use ecs_benches::workloads::{Measure, Workload};

/// A variant that is this many times slower than another of its library stops after two rounds.
const HOPELESS: f64 = 3.0;

pub(crate) struct Row {
    pub(crate) workload: Workload,
    /// The median of each contender that took part.
    pub(crate) costs: Vec<(Contender, f64)>,
}

impl Row {
    /// Takes one sample of each contender per round, so that drift in the machine's speed hits all.
    pub(crate) fn measure(
        workload: Workload,
        contenders: &[Contender],
        rounds: usize,
        n: usize,
    ) -> Fallible<Self> {
        let rounds = if workload.measure() == Measure::Heap { 1 } else { rounds };
        let mut samples = vec![Vec::new(); contenders.len()];
        let mut first = None;
        for round in 0..rounds {
            // Each inherits the heap of the one before, so the order changes.
            let mut order: Vec<usize> = (0..contenders.len()).collect();
            fastrand::Rng::with_seed(round as u64).shuffle(&mut order);
            for at in order {
                if round >= 2 && is_hopeless(at, contenders, &samples) {
                    continue;
                }
                let Some(sample) = contenders[at].sample(workload, n) else { continue };
                let (other, expected) = *first.get_or_insert((at, sample.checksum));
                if sample.checksum != expected {
                    return Err(format!(
                        "checksums of `{}` differ: {} gave {:#x}, and {} gave {expected:#x}",
                        workload.name(),
                        contenders[at].name(),
                        sample.checksum,
                        contenders[other].name(),
                    )
                    .into());
                }
                samples[at].push(sample.cost);
            }
        }
        let sampled = contenders.iter().zip(samples).filter(|(_, samples)| !samples.is_empty());
        let costs = sampled.map(|(&contender, samples)| (contender, median(samples))).collect();
        Ok(Self { workload, costs })
    }

    /// The cost of `library`'s best variant.
    pub(crate) fn cost(&self, library: &str) -> Option<f64> {
        self.best(|name| name == library).map(|(_, cost)| cost)
    }

    pub(crate) fn fastest_peer(&self) -> Option<(&'static str, f64)> {
        self.best(|name| name != OURS && name != FLOOR)
    }

    pub(crate) fn speed_up(&self) -> Option<f64> {
        Some(self.fastest_peer()?.1 / self.cost(OURS)?)
    }

    fn best(&self, among: impl Fn(&str) -> bool) -> Option<(&'static str, f64)> {
        let costs = self.costs.iter().map(|(contender, cost)| (contender.library, *cost));
        costs.filter(|(library, _)| among(library)).min_by(|a, b| a.1.total_cmp(&b.1))
    }
}

fn is_hopeless(at: usize, contenders: &[Contender], samples: &[Vec<f64>]) -> bool {
    let best = |at: usize| samples[at].iter().copied().fold(f64::INFINITY, f64::min);
    (0..contenders.len())
        .filter(|&other| contenders[other].library == contenders[at].library)
        .any(|other| best(at) > HOPELESS * best(other))
}
