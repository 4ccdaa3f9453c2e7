//! Random graphs, edited at random, with random faults and crashes.

use std::time::Duration;

use eksctl_engine::{CancellationToken, Goal};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::cloud::*;
use crate::harness::*;

const SLOTS: usize = 9;
/// The first slots are the only ones that can be linked to. They never go before their successor is there, which a
/// link that moves in place needs.
const ROOTS: usize = 2;

type Gene = (bool, u8, usize, usize, u8, u8, Option<u8>);

fn items(kinds: &[u8], genes: &[Gene]) -> Vec<Item> {
    let mut items: Vec<Item> = Vec::new();
    for (slot, &(present, shape, parent, link, value, size, tag)) in genes.iter().enumerate() {
        let is_root = slot < ROOTS;
        let existing =
            |slot| Some(format!("n{slot}")).filter(|name| !is_root && items.iter().any(|item| item.name == *name));
        let (parent, link) = (existing(parent), existing(link));
        let kind = if is_root { NAMELESS } else { kinds[slot] };
        if present && (kind != UNTAGGED || parent.is_some()) {
            items.push(Item { kind, name: format!("n{slot}"), parent, link, shape, value, size, tag });
        }
    }
    items
}

/// Configs in a row, each an edit of the one before.
fn history() -> impl Strategy<Value = Vec<Vec<Item>>> {
    let gene =
        || (prop::bool::weighted(0.85), 0..2u8, 0..SLOTS, 0..ROOTS + 2, 0..3u8, 0..2u8, prop::option::of(0..2u8));
    let edits = prop::collection::vec(prop::collection::vec((0..SLOTS, gene()), 1..5), 2);
    (prop::collection::vec(0..5u8, SLOTS), prop::collection::vec(gene(), SLOTS), edits).prop_map(
        |(kinds, mut genes, edits)| {
            let edited = [Vec::new()].into_iter().chain(edits).map(|edit| {
                edit.into_iter().for_each(|(slot, gene)| genes[slot] = gene);
                genes.iter_mut().filter(|gene| gene.3 >= ROOTS).for_each(|gene| gene.3 = SLOTS);
                items(&kinds, &genes)
            });
            edited.collect()
        },
    )
}

fn on_paused_clock(test: impl Future<Output = ()>) {
    tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap().block_on(test);
}

fn stormy(seed: u64, fault_percent: u8) -> Bench {
    let bench = Bench::default();
    let mut world = bench.cloud.world();
    (world.random, world.fault_percent) = (Some(fastrand::Rng::with_seed(seed)), fault_percent);
    (world.lag, world.boot) = (Duration::from_secs(seed % 3), Duration::from_secs(seed % 5));
    drop(world);
    bench
}

async fn crash(bench: &Bench, items: &[Item], goal: Goal, fuse: u32) {
    let (blown, graph, options) = (CancellationToken::new(), graph(items), bench.consent().await);
    bench.cloud.world().blown = blown.clone();
    bench.cloud.world().fuse = Some(fuse);
    blown.run_until_cancelled(bench.run(&graph, goal, &options)).await.transpose().unwrap();
    bench.cloud.world().blown = CancellationToken::new();
    bench.cloud.world().fuse = None;
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_edit_converges_through_faults_and_destroy_leaves_nothing(configs in history(), seed: u64, faults in 0..20u8) {
        on_paused_clock(async {
            let bench = stormy(seed, faults);
            for items in &configs {
                bench.apply(items).await;
                bench.assert_is(items).await;
            }
            bench.reach(&[], DESTROY).await;
            bench.assert_is(&[]).await;
        });
    }

    #[test]
    fn crashes_with_edits_in_between_double_and_orphan_nothing(
        configs in history(), seed: u64, fuses in prop::array::uniform4(0..50u32), last in 0..3usize,
    ) {
        on_paused_clock(async {
            let bench = stormy(seed, 5);
            for (items, fuse) in configs.iter().zip(fuses) {
                crash(&bench, items, Goal::Apply, fuse).await;
            }
            bench.apply(&configs[last]).await;
            bench.assert_is(&configs[last]).await;
            crash(&bench, &[], DESTROY, fuses[3]).await;
            let end: &[Item] = if seed % 2 == 0 { &configs[0] } else { &[] };
            bench.apply(end).await;
            bench.assert_is(end).await;
        });
    }

    #[test]
    fn lost_state_is_recovered_from_tags(configs in history()) {
        on_paused_clock(async {
            let mut bench = Bench::default();
            for items in &configs {
                bench.apply(items).await;
            }
            let items = &configs[2];
            if items.is_empty() {
                return;
            }
            bench.store = Default::default();
            let mut session = bench.session().await;
            let state = bench.engine().recover(session.state().clone(), &graph(items)).await.unwrap();
            session.save(state).await.unwrap();
            drop(session);
            bench.assert_is(items).await;
            bench.reach(&[], DESTROY).await;
            bench.assert_is(&[]).await;
        });
    }
}
