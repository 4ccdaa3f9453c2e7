//! Input that is too much, and input that is merely large or damaged.

use eksctl_config::limits::{MAX_DIAGNOSTICS, MAX_FILE_BYTES};
use eksctl_config::{Options, load};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{invalid, load_with, only, valid};

/// Anchors `a1` to `aN`, each made of the one before it.
fn chain(first: &str, levels: usize, wrap: impl Fn(&str) -> String) -> String {
    let level = |n| format!("x-{n}: &a{n} {}\n", wrap(&format!("*a{}", n - 1)));
    format!("x-0: &a0 {first}\n{}", (1..=levels).map(level).collect::<String>())
}

#[test]
fn each_limit_is_named() {
    let ten = |alias: &str| format!("[{}]", [alias; 10].join(", "));
    for (body, limit) in [
        (chain("lol", 30, ten), "limit of 500000 keys and values"),
        (chain("{a: b}", 30, |alias| format!("{{<<: {}}}", ten(alias))), "limit of 500000 keys and values"),
        (chain(&"a".repeat(100_000), 4, ten), "limit of 32 MiB of text"),
        (chain("a", 100, |alias| format!("[{alias}]")), "limit of 64 levels"),
        (format!("x-a: {}", "[".repeat(100_000)), "limit of 64 levels"),
        (format!("x-a:\n{}a", "- ".repeat(100_000)), "limit of 64 levels"),
        ("---\n".repeat(300), "limit of 256 documents"),
        (format!("? {}\n: a", "k".repeat(2000)), "limit of 1024 bytes"),
        ("#".repeat(MAX_FILE_BYTES), "limit of 4 MiB"),
        ("x-a: &a [*a]".into(), "its own anchor"),
    ] {
        let message = only(invalid(&body)).message;
        assert!(message.contains(limit), "{message}");
    }
}

#[test]
fn a_variable_cannot_multiply_past_the_limit() {
    let options = Options { env: [("BIG".into(), "a".repeat(100_000))].into(), region: None };
    let report = load_with(&format!("x-a: {}", "${{ env.BIG }}".repeat(100_000)), &options).unwrap_err();
    assert!(only(report).message.contains("32 MiB"));
}

#[test]
fn a_huge_file_is_refused_without_being_read() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(1 << 36).unwrap();
    assert!(only(load(&[file.path()], &Options::default()).unwrap_err()).message.contains("limit of 4 MiB"));
}

#[test]
fn thousands_of_items_merge() {
    let groups = |field: &str| (0..3000).map(|n| format!("- {{name: g{n}, {field}: {}}}\n", n + 1)).collect::<String>();
    let config =
        valid(&format!("managedNodeGroups:\n{}---\nmanagedNodeGroups:\n{}", groups("minSize"), groups("maxSize")));
    let last = &config.managed_node_groups.last().unwrap().common;
    assert_eq!((config.managed_node_groups.len(), last.min_size, last.max_size), (3000, Some(3000), Some(3000)));
}

#[test]
fn a_flood_of_errors_is_cut_and_counted() {
    let report = invalid(&(0..1500).map(|n| format!("k{n}: 1\n")).collect::<String>());
    assert_eq!((report.diagnostics.len(), report.omitted), (MAX_DIAGNOSTICS, 500));
    assert!(report.to_string().ends_with("1500 errors in the config; the first 1000 are shown"));
}

const SAMPLE: &str = "x-a: &a {minSize: 1, labels: {é: b}}
vpc:
  subnets: {public: {us-west-2a: {id: subnet-1}, b: {cidr: 10.0.0.0/24}}}
managedNodeGroups:
  - <<: *a
    name: web
    taints: {a: 'b:NoSchedule'}
addons:
  - name: coredns
    configurationValues: |
      a: b
---
managedNodeGroups: [{name: web, maxSize: 3}]";

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn damaged_text_gives_located_errors_and_no_panic(
        edits in prop::collection::vec((0..SAMPLE.len(), 0..6usize, "[\\[\\]{}:,&*!|>'\"#$\\- \t\r\n\u{0}\u{feff}é日a1~?]{0,3}"), 1..4),
    ) {
        let mut text = SAMPLE.to_owned();
        for (at, removed, inserted) in edits {
            text.replace_range(text.floor_char_boundary(at)..text.floor_char_boundary(at + removed), &inserted);
        }
        for error in load_with(&text, &Options::default()).err().into_iter().flat_map(|report| report.diagnostics) {
            let rendered = error.to_string();
            prop_assert!(rendered.contains("cluster.yaml:") && rendered.contains("hint") && !rendered.contains("bug"), "{}", rendered);
        }
    }
}
