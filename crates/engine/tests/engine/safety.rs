//! Late reads, lost locks and other people's resources: nothing is orphaned, doubled, adopted or deleted unasked.

use std::time::Duration;

use eksctl_engine::state::Store;
use eksctl_engine::*;
use tokio::time::{Instant, sleep};

use crate::cloud::*;
use crate::harness::*;

#[tokio::test(start_paused = true)]
async fn a_resource_that_was_seen_and_is_then_missed_is_neither_doubled_nor_orphaned() {
    for (goal, left) in [(Goal::Apply, 1), (DESTROY, 0)] {
        let (bench, items) = (Bench::default(), [item(NAMELESS, "a")]);
        bench.apply(&items).await;
        bench.cloud.world().lag = Duration::from_secs(2);
        bench.reach(&items, goal).await;
        bench.assert_is(&items[..left]).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_late_read_of_a_predecessor_does_not_fail_its_successor() {
    let (bench, reshaped) = (Bench::default(), [Item { shape: 1, ..item(NAMED, "a") }]);
    bench.apply(&[item(NAMED, "a")]).await;
    {
        let mut world = bench.cloud.world();
        (world.ghosts, world.lag) = (world.objects.clone(), Duration::from_secs(2));
    }
    bench.apply(&reshaped).await;
    bench.assert_is(&reshaped).await;
}

#[tokio::test(start_paused = true)]
async fn data_whose_deletion_by_someone_else_stops_is_not_deleted_unasked() {
    let (bench, items) = (Bench::default(), [Item { value: 1, ..item(DATA, "a") }]);
    bench.apply(&items).await;
    bench.calls();
    bench.cloud.world().deleting_until = Some(Instant::now() + Duration::from_secs(60));
    let report = bench.run(&graph(&items), Goal::Apply, &ApplyOptions::default()).await.unwrap();
    assert_eq!((report.failed.len(), bench.calls()), (1, vec![]));
    bench.assert_is(&items).await;
}

/// A stack that has found `a` already there.
async fn borrower() -> Bench {
    let mut bench = Bench::default();
    bench.apply(&[item(UNTAGGED, "a")]).await;
    bench.store = Default::default();
    bench.apply(&[item(UNTAGGED, "a")]).await;
    bench
}

#[tokio::test(start_paused = true)]
async fn what_is_borrowed_cannot_be_replaced_under_its_own_name() {
    let result = borrower().await.plan(&[Item { shape: 1, ..item(UNTAGGED, "a") }]).await;
    assert!(matches!(result, Err(Error::Taken { .. })), "{result:?}");
}

#[tokio::test(start_paused = true)]
async fn what_is_borrowed_stays_so_at_another_address() {
    let (bench, mut moved) = (borrower().await, Graph::default());
    moved.add("elsewhere", Thing::<UNTAGGED, Input>(Spec { name: "a".to_owned(), ..Spec::default() }));
    assert!(bench.run(&moved, Goal::Apply, &ApplyOptions::default()).await.unwrap().is_complete());
    bench.reach(&[], DESTROY).await;
    assert_eq!(bench.cloud.world().objects.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn another_stacks_resource_under_a_recorded_name_is_left_alone() {
    let (bench, items) = (Bench::default(), [item(NAMED, "a")]);
    bench.apply(&items).await;
    let (mut session, mut state) = (bench.session().await, bench.state().await);
    state.resources.values_mut().for_each(|record| record.incarnation = None);
    session.save(state).await.unwrap();
    session.close().await.unwrap();
    bench.cloud.world().objects.clear();
    let other = Bench { cloud: bench.cloud.clone(), ..Bench::default() };
    other.apply(&items).await;
    bench.reach(&[], DESTROY).await;
    other.assert_is(&items).await;
}

#[tokio::test(start_paused = true)]
async fn contents_stay_in_state_until_their_container_has_gone() {
    let (bench, items) = (Bench::default(), [item(NAMED, "box"), item(INSIDE, "toy").under("box")]);
    bench.apply(&items).await;
    let refused = bench.run(&graph(&[]), DESTROY, &ApplyOptions::default()).await.unwrap();
    assert_eq!((refused.failed.len(), bench.state().await.resources.len()), (1, 2));
    bench.cloud.world().objects.retain(|_, object| object.kind != INSIDE);
    bench.reach(&[], DESTROY).await;
    bench.assert_is(&[]).await;
}

#[tokio::test(start_paused = true)]
async fn a_run_that_loses_its_lock_stops_retrying() {
    let bench = Bench::default();
    bench.apply(&[item(NAMED, "a")]).await;
    bench.calls();
    let mut session = bench.session().await;
    let plan = bench.engine().plan(session.state().clone(), &graph(&[]), DESTROY).await.unwrap();
    {
        let mut world = bench.cloud.world();
        (world.fault_percent, world.random) = (100, Some(fastrand::Rng::with_seed(1)));
    }
    let take_over = async {
        sleep(Duration::from_secs(5)).await;
        bench.store.unlock().await.unwrap();
        bench.cloud.world().fault_percent = 0;
    };
    let (engine, options) = (bench.engine(), ApplyOptions::default());
    let (report, ()) = tokio::join!(engine.apply(&mut session, &plan, &options), take_over);
    assert!(report.unwrap().store_error.is_some());
    assert_eq!(bench.calls(), Vec::<String>::new());
}

#[tokio::test(start_paused = true)]
async fn a_long_wait_for_one_fault_leaves_patience_for_another() {
    let (start, mut unanswered) = (Instant::now(), Some(Fault::new(Class::Unsure, "no answer")));
    let call = || {
        let busy = Fault::new(Class::Passing(Duration::from_secs(1200)), "in use");
        let fault = if start.elapsed() < Duration::from_secs(600) { Some(busy) } else { unanswered.take() };
        std::future::ready(fault.map_or(Ok(()), Err))
    };
    assert_eq!(Pace::quiet(Timing::default()).retry(call).await, Ok(()));
}

#[tokio::test(start_paused = true)]
async fn a_restore_forgets_nothing_that_has_moved_and_whose_address_was_taken() {
    let bench = Bench::default();
    bench.apply(&[item(NAMELESS, "a")]).await;
    let (mut session, earlier) = (bench.session().await, bench.state().await);
    let mut state = earlier.clone();
    state.rename(&"a".into(), &"b".into()).unwrap();
    session.save(state).await.unwrap();
    session.close().await.unwrap();
    bench.apply(&[item(NAMELESS, "a"), item(NAMELESS, "b")]).await;
    let (mut state, before) = (bench.state().await, bench.state().await);
    state.restore(earlier);
    assert_eq!((state.resources.len(), state.resources), (2, before.resources));
}
