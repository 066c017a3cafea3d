//! One workload, measured on every contender.

use ecs_benches::cli::Fallible;
use ecs_benches::libraries::{BURDENED, Contender, FLOOR, OURS};
use ecs_benches::median;
use ecs_benches::workloads::{Measure, Trial, Workload};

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
        let is_kept = matches!(workload.measure(), Measure::Kept(_));
        let mut kept: Vec<Option<Trial>> = contenders.iter().map(|_| None).collect();
        let mut first = None;
        for round in 0..rounds {
            // A world that is kept moves on with each round.
            first = first.filter(|_| !is_kept);
            // Each inherits the heap of the one before, so the order changes.
            let mut order: Vec<usize> = (0..contenders.len()).collect();
            fastrand::Rng::with_seed(round as u64).shuffle(&mut order);
            for at in order {
                if round >= 2 && !is_kept && is_hopeless(at, contenders, &samples) {
                    continue;
                }
                let trial = kept[at].take().or_else(|| contenders[at].trial(workload, n));
                let Some(mut trial) = trial else { continue };
                let sample = contenders[at].measure(workload, &mut trial);
                kept[at] = is_kept.then_some(trial);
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

    /// The cost of `library`'s best variant; for ours, of the default.
    pub(crate) fn cost(&self, library: &str) -> Option<f64> {
        match library {
            OURS => {
                self.variants(OURS).find(|(variant, _)| variant.is_empty()).map(|(_, cost)| cost)
            }
            _ => self.best(|name| name == library).map(|(_, cost)| cost),
        }
    }

    pub(crate) fn variants(&self, library: &str) -> impl Iterator<Item = (&'static str, f64)> {
        let costs = self.costs.iter().filter(move |(contender, _)| contender.library == library);
        costs.map(|(contender, cost)| (contender.variant, *cost))
    }

    /// Our fastest form, unless that is the default.
    pub(crate) fn best_form(&self) -> Option<(&'static str, f64)> {
        self.variants(OURS)
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .filter(|(variant, _)| !variant.is_empty())
    }

    pub(crate) fn best_speed_up(&self) -> Option<f64> {
        Some(self.fastest_peer()?.1 / self.best_form()?.1)
    }

    pub(crate) fn fastest_peer(&self) -> Option<(&'static str, f64)> {
        self.best(|name| ![OURS, BURDENED, FLOOR].contains(&name))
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
        .filter(|_| ![OURS, BURDENED].contains(&contenders[at].library))
        .any(|other| best(at) > HOPELESS * best(other))
}
