use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use eksctl_engine::state::Store;
use eksctl_engine::*;

use crate::cloud::*;
use crate::harness::*;

#[tokio::test(start_paused = true)]
async fn a_step_waits_for_its_own_inputs_and_nothing_else() {
    let bench = Bench::default();
    bench.cloud.world().boot = Duration::from_secs(60);
    let chains = (0..200)
        .flat_map(|n| [item(NAMED, &format!("a{n}")), item(NAMELESS, &format!("b{n}")).under(&format!("a{n}"))]);
    let report = bench.apply(&chains.collect::<Vec<_>>()).await;
    // The clock is simulated: two waits of a minute, and their polls.
    assert!((120..126).contains(&report.elapsed.as_secs()), "{:?}", report.elapsed);
}

#[tokio::test(start_paused = true)]
async fn a_failure_skips_its_dependents_and_lets_the_rest_finish() {
    let (bench, items) =
        (Bench::default(), [item(NAMED, "bad"), item(NAMED, "child").under("bad"), item(NAMED, "good")]);
    bench.cloud.world().refused_name = Some("bad".to_owned());
    let report = bench.run(&graph(&items), Goal::Apply, &ApplyOptions::default()).await.unwrap();
    let [failed, skipped, done] =
        [&report.failed[0].step, &report.skipped[0], &report.done[0]].map(|s| s.address.as_str());
    assert_eq!([failed, skipped, done], ["bad", "child", "good"]);
    bench.cloud.world().refused_name = None;
    bench.apply(&items).await;
    bench.assert_is(&items).await;
}

#[tokio::test(start_paused = true)]
async fn drift_is_told_from_an_edit_and_other_peoples_tags_stay() {
    let bench = Bench::default();
    bench.apply(&[Item { tag: Some(1), ..item(NAMED, "a") }]).await;
    bench.edit("a", |object| {
        object.spec.tags.extend([("key1", "changed"), ("theirs", "x")].map(|(k, v)| (k.into(), v.into())))
    });
    let edited = [Item { tag: Some(1), value: 2, ..item(NAMED, "a") }];
    let plan = bench.plan(&edited).await.unwrap();
    let fields: Vec<_> = plan.changes[0].fields.iter().map(|field| (field.name.as_str(), field.drift)).collect();
    assert_eq!(fields, [("tags.key1", true), ("value", false)]);
    bench.apply(&edited).await;
    bench.edit("a", |object| assert_eq!((&*object.spec.tags["key1"], &*object.spec.tags["theirs"]), ("set", "x")));
}

#[tokio::test(start_paused = true)]
async fn what_an_autoscaler_moves_changes_only_on_an_edit() {
    let (bench, sized) = (Bench::default(), |size, value| [Item { size, value, ..item(GROUP, "a") }]);
    bench.apply(&sized(2, 0)).await;
    bench.edit("a", |object| object.spec.size = 7);
    bench.apply(&sized(2, 1)).await;
    bench.edit("a", |object| assert_eq!(object.spec.size, 7));
    bench.apply(&sized(3, 1)).await;
    bench.assert_is(&sized(3, 1)).await;
}

#[tokio::test(start_paused = true)]
async fn a_successor_comes_first_unless_both_claim_one_name() {
    let bench = Bench::default();
    for (kind, order) in
        [(GROUP, ["create", "delete"]), (NAMELESS, ["create", "delete"]), (NAMED, ["delete", "create"])]
    {
        bench.apply(&[item(kind, "a")]).await;
        bench.calls();
        let reshaped = graph(&[Item { shape: 1, ..item(kind, "a") }]);
        assert!(bench.run(&reshaped, Goal::Apply, &ApplyOptions::default()).await.unwrap().is_complete());
        assert_eq!(bench.calls().iter().map(|call| &call[..6]).collect::<Vec<_>>(), order);
        bench.reach(&[], DESTROY).await;
    }
}

#[tokio::test(start_paused = true)]
async fn what_is_bound_to_a_resource_is_replaced_when_that_is_made_again_under_its_name() {
    let (bench, items) = (Bench::default(), [item(NAMED, "role"), item(NAMED, "entry").under("role")]);
    bench.apply(&items).await;
    bench.cloud.world().objects.remove("0:role");
    let actions: Vec<_> = bench.plan(&items).await.unwrap().changes.iter().map(|change| change.action).collect();
    assert_eq!(actions, [Action::Create, Action::Replace]);
    bench.apply(&items).await;
    bench.assert_is(&items).await;
}

#[tokio::test(start_paused = true)]
async fn data_and_capacity_go_only_when_named() {
    let bench = Bench::default();
    bench.apply(&[item(DATA, "data.a"), item(GROUP, "nodes"), item(NAMED, "plain")]).await;
    bench.calls();
    let allow = |names: &[&str]| ApplyOptions {
        allow_destroy: names.iter().map(|&n| n.into()).collect(),
        ..Default::default()
    };
    let error = bench.run(&graph(&[]), Goal::Apply, &allow(&["dat", "nodes"])).await.unwrap_err();
    assert!(error.hint().unwrap().ends_with("add --allow-destroy data.a"), "{error}");
    assert_eq!(bench.calls(), Vec::<String>::new());
    assert!(bench.run(&graph(&[]), Goal::Apply, &allow(&["data", "nodes"])).await.unwrap().is_complete());
    bench.assert_is(&[]).await;
}

struct Files(Graph, &'static [&'static str], Option<(&'static str, &'static str)>);

#[async_trait]
impl Blueprint for Files {
    async fn build(&self, _: &Snapshot) -> Result<Graph, Error> {
        Ok(self.0.clone())
    }

    fn files(&self) -> Vec<String> {
        self.1.iter().map(|name| name.to_string()).collect()
    }

    fn renames(&self) -> Vec<(Address, Address)> {
        self.2.map(|(from, to)| (from.into(), to.into())).into_iter().collect()
    }
}

#[tokio::test(start_paused = true)]
async fn a_forgotten_file_deletes_nothing() {
    let (bench, options) = (Bench::default(), ApplyOptions::default());
    bench.run(&Files(graph(&[item(NAMED, "a")]), &["base", "prod"], None), Goal::Apply, &options).await.unwrap();
    let error = bench.run(&Files(graph(&[]), &["base"], None), Goal::Apply, &options).await.unwrap_err();
    assert!(error.to_string().contains("the last apply also had prod"), "{error}");
    bench.run(&Files(graph(&[]), &["base", "prod"], None), Goal::Apply, &options).await.unwrap();
    bench.assert_is(&[]).await;
}

#[tokio::test(start_paused = true)]
async fn a_rename_rebuilds_nothing() {
    let bench = Bench::default();
    bench.apply(&[item(NAMELESS, "old"), item(NAMED, "child").under("old")]).await;
    bench.calls();
    let items = [item(NAMELESS, "new"), item(NAMED, "child").under("new")];
    for _ in 0..2 {
        bench
            .run(&Files(graph(&items), &[], Some(("old", "new"))), Goal::Apply, &ApplyOptions::default())
            .await
            .unwrap();
    }
    assert_eq!(bench.calls(), ["update new"]);
    bench.assert_is(&items).await;
}

#[tokio::test(start_paused = true)]
async fn destroy_keeps_data_with_what_it_needs_and_the_next_apply_takes_it_up() {
    let bench = Bench::default();
    let items = [
        item(NAMED, "key"),
        Item { value: 1, ..item(DATA, "full").under("key") },
        item(DATA, "empty"),
        item(NAMED, "x"),
    ];
    bench.apply(&items).await;
    let report = bench.reach(&[], Goal::Destroy { delete_data: false }).await;
    assert_eq!(report.kept.iter().map(|kept| kept.address.as_str()).collect::<Vec<_>>(), ["full", "key"]);
    bench.assert_is(&items[..2]).await;
    assert_eq!(bench.apply(&items).await.done.len(), 2);
}

#[tokio::test(start_paused = true)]
async fn data_that_arrives_after_the_plan_is_kept_too() {
    let (bench, items) = (Bench::default(), [item(NAMED, "key"), item(DATA, "logs").under("key")]);
    bench.apply(&items).await;
    let mut session = bench.session().await;
    let plan =
        bench.engine().plan(session.state().clone(), &graph(&[]), Goal::Destroy { delete_data: false }).await.unwrap();
    bench.edit("logs", |object| object.spec.value = 1);
    let report = bench.engine().apply(&mut session, &plan, &ApplyOptions::default()).await.unwrap();
    assert_eq!((report.kept.len(), bench.cloud.world().objects.len()), (2, 2));
}

#[tokio::test(start_paused = true)]
async fn a_matching_name_proves_nothing() {
    let (bench, items) = (Bench::default(), [item(NAMED, "a")]);
    bench.apply(&items).await;
    // Someone deletes it and makes their own.
    bench.edit("a", |object| (object.serial, object.spec.tags) = (99, Tags::new()));
    assert!(matches!(bench.plan(&items).await, Err(Error::Taken { .. })));
    bench.reach(&[], DESTROY).await;
    assert_eq!(bench.cloud.world().objects.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn with_no_state_a_second_stack_is_never_made_nor_a_destroy_called_done() {
    let (mut bench, items) = (Bench::default(), [item(NAMELESS, "a")]);
    bench.apply(&items).await;
    bench.store = Default::default();
    for goal in [Goal::Apply, DESTROY] {
        let error = bench.run(&graph(&items), goal, &ApplyOptions::default()).await.unwrap_err();
        assert!(error.hint().unwrap().contains("state recover"), "{error}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_failed_read_is_an_error_and_never_absence() {
    let (bench, items) = (Bench::default(), [item(NAMED, "a")]);
    bench.apply(&items).await;
    bench.cloud.world().reads_fail = true;
    assert_eq!(bench.plan(&items).await.unwrap_err().to_string(), "a: access denied");
}

#[tokio::test(start_paused = true)]
async fn a_create_that_is_accepted_and_then_fails_is_made_again_a_few_times() {
    let (bench, items) = (Bench::default(), [item(NAMELESS, "a")]);
    bench.cloud.world().duds = 4;
    let report = bench.run(&graph(&items), Goal::Apply, &ApplyOptions::default()).await.unwrap();
    assert!(report.failed[0].fault.message.ends_with("no capacity"));
    bench.apply(&items).await;
    bench.assert_is(&items).await;
}

#[tokio::test(start_paused = true)]
async fn a_twin_that_shows_up_late_is_found_and_deleted() {
    let (bench, items) = (Bench::default(), [item(NAMELESS, "a")]);
    // Crash right after the call, with reads that lag far longer than the engine waits.
    bench.cloud.world().fuse = Some(5);
    bench.cloud.world().lag = Duration::from_secs(60);
    let (blown, graph) = (bench.cloud.world().blown.clone(), graph(&items));
    blown.run_until_cancelled(bench.run(&graph, Goal::Apply, &ApplyOptions::default())).await;
    bench.cloud.world().fuse = None;
    bench.cloud.world().blown = CancellationToken::new();
    bench.apply(&items).await;
    assert_eq!(bench.cloud.world().objects.len(), 2);
    bench.apply(&items).await;
    bench.assert_is(&items).await;
}

#[tokio::test(start_paused = true)]
async fn cancelling_starts_nothing_new_and_records_what_is_in_flight() {
    let (bench, items) = (Bench::default(), [item(NAMELESS, "a"), item(NAMED, "b").under("a")]);
    bench.cloud.world().boot = Duration::from_secs(600);
    let cancel = CancellationToken::new();
    let stop = cancel.clone();
    let on_event = Arc::new(move |event| _ = matches!(event, Event::Waiting(..)).then(|| stop.cancel()));
    let report =
        bench.run(&graph(&items), Goal::Apply, &ApplyOptions { cancel, on_event, ..Default::default() }).await.unwrap();
    assert_eq!((report.interrupted.len(), report.skipped.len()), (1, 1));
    assert_eq!(bench.state().await.resources.values().map(|r| r.id.as_deref()).collect::<Vec<_>>(), [Some("id-0")]);
    bench.apply(&items).await;
    bench.assert_is(&items).await;
}

#[tokio::test(start_paused = true)]
async fn a_store_that_fails_stops_all_changes_and_loses_nothing() {
    let (bench, items) = (Bench::default(), [item(NAMELESS, "a"), item(NAMED, "b").under("a")]);
    bench.cloud.world().boot = Duration::from_secs(60);
    let (graph, options) = (graph(&items), ApplyOptions::default());
    let fail = async {
        tokio::time::sleep(Duration::from_millis(5)).await;
        bench.store.unlock().await.unwrap();
    };
    let (report, ()) = tokio::join!(bench.run(&graph, Goal::Apply, &options), fail);
    assert!(report.unwrap().store_error.is_some());
    assert_eq!(bench.calls(), ["create a"]);
    bench.apply(&items).await;
    bench.assert_is(&items).await;
}

#[tokio::test(start_paused = true)]
async fn a_saved_plan_does_exactly_what_it_showed_or_nothing() {
    let bench = Bench::default();
    bench.apply(&[item(NAMED, "a"), item(NAMED, "b")]).await;
    let edited = graph(&[Item { value: 1, ..item(NAMED, "a") }, item(NAMED, "b")]);
    let saved = bench.engine().plan(bench.state().await, &edited, Goal::Apply).await.unwrap().save();
    let saved: SavedPlan = serde_json::from_str(&serde_json::to_string(&saved).unwrap()).unwrap();

    bench.edit("a", |object| object.spec.value = 2);
    assert!(matches!(bench.engine().revive(bench.state().await, &saved).await, Err(Error::StalePlan(_))));
    bench.edit("a", |object| object.spec.value = 0);
    bench.edit("b", |object| object.spec.value = 2);
    bench.calls();
    let plan = bench.engine().revive(bench.state().await, &saved).await.unwrap();
    bench.engine().apply(&mut bench.session().await, &plan, &ApplyOptions::default()).await.unwrap();
    assert_eq!(bench.calls(), ["update a"]);
    assert!(matches!(bench.engine().revive(bench.state().await, &saved).await, Err(Error::StalePlan(_))));
}

#[tokio::test(start_paused = true)]
async fn a_circle_is_named() {
    let error = Bench::default().plan(&[item(NAMED, "a").under("b"), item(NAMED, "b").under("a")]).await.unwrap_err();
    assert!(error.to_string().contains("in a circle"), "{error}");
}

#[tokio::test(start_paused = true)]
async fn what_is_being_relieved_stays_if_its_relief_fails() {
    let bench = Bench::default();
    bench.apply(&[item(GROUP, "old")]).await;
    bench.cloud.world().refused_name = Some("new".to_owned());
    let report = bench.run(&graph(&[item(GROUP, "new")]), Goal::Apply, &bench.consent().await).await.unwrap();
    assert_eq!((report.skipped[0].address.as_str(), bench.cloud.world().objects.len()), ("old", 1));
}
