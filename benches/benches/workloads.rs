//! The timed workloads of `compare`, with the peers if their feature is on.

use criterion::{Criterion, criterion_group, criterion_main};
use ecs_benches::libraries::Contender;
use ecs_benches::workloads::{Measure, Trial, Workload, prepare_process};
use ecs_benches::{Comparison, N};

fn workloads(criterion: &mut Criterion) {
    prepare_process();
    for &workload in Workload::ALL.iter().filter(|workload| workload.measure() != Measure::Heap) {
        let contenders: Vec<_> = Contender::all()
            .into_iter()
            .filter_map(|contender| Some((contender.name(), (contender.set_up)(workload)?)))
            .collect();
        let operations = contenders[0].1(workload, N).operations();
        let mut comparison = Comparison::new(criterion, workload.name(), operations);
        for (name, set_up) in contenders {
            let set_up = || set_up(workload, N);
            comparison = match workload.measure() {
                Measure::Once => comparison.afresh(&name, set_up, Trial::run),
                _ => comparison.repeat(&name, set_up, Trial::run),
            };
        }
    }
}

criterion_group!(benches, workloads);
criterion_main!(benches);
