//! Describe calls: ids, filters and pages, the same on every emulator.

use std::borrow::Borrow;

use serde_json::Value;

use super::kinds::Kind;
use super::{Cloud, INVALID};
use crate::cloud::page::Paging;
use crate::error::{Answer, AwsError, Result};
use crate::json::Fields;
use crate::wire::Model;

pub(super) const PAGING: Paging =
    Paging { token: "NextToken", size: "MaxResults", default_size: 1 << 30, invalid: INVALID };

/// Filters whose name is not the path of their field.
const ALIASES: [(&str, &str); 18] = [
    ("cidr", "cidr-block"),
    ("cidr-block-association.cidr-block", "cidr-block-association-set.cidr-block"),
    ("cidr-block-association.association-id", "cidr-block-association-set.association-id"),
    ("ipv6-cidr-block-association.ipv6-cidr-block", "ipv6-cidr-block-association-set.ipv6-cidr-block"),
    ("ipv6-cidr-block-association.association-id", "ipv6-cidr-block-association-set.association-id"),
    ("ip-permission.group-id", "ip-permission.user-id-group-pair.group-id"),
    ("ip-permission.cidr", "ip-permission.ip-range.cidr-ip"),
    ("ip-permission.protocol", "ip-permission.ip-protocol"),
    ("egress.ip-permission.group-id", "ip-permissions-egress.user-id-group-pair.group-id"),
    ("group-id", "group.group-id"),
    ("group-name", "group.group-name"),
    ("vpc-endpoint-state", "state"),
    ("instance-state-name", "state.name"),
    ("availability-zone", "placement.availability-zone"),
    ("owner-alias", "image-owner-alias"),
    ("is-public", "public"),
    ("fingerprint", "key-fingerprint"),
    ("is-default-version", "default-version"),
];

/// The parameters that select by name, with the field they match and the error for an unknown one.
const NAME_LISTS: [(&str, &str, &str); 4] = [
    ("LaunchTemplateNames", "LaunchTemplateName", "InvalidLaunchTemplateName.NotFoundException"),
    ("KeyNames", "KeyName", "InvalidKeyPair.NotFound"),
    ("GroupNames", "GroupName", ""),
    ("PublicIps", "PublicIp", "InvalidAddress.NotFound"),
];

pub(super) fn describe(cloud: &mut Cloud, kind: &Kind, action: &str, params: &Value) -> Answer {
    let ids = params.texts(&format!("{}s", kind.id_field));
    require!(
        ids.is_empty() || !params.has("MaxResults"),
        "InvalidParameterCombination",
        "A list of ids cannot be used with the parameter maxResults"
    );
    let mut items = match ids[..] {
        [] => cloud.all(kind)?,
        _ => ids.iter().map(|id| cloud.one(kind, id)).collect::<Result<_>>()?,
    };
    items.retain(|item| !cloud.is_unreadable(item.text(kind.id_field)));
    for (list, field, code) in NAME_LISTS.into_iter().filter(|(list, ..)| params.has(list)) {
        let names = params.texts(list);
        items.retain(|item| names.contains(&item.text(field)));
        if let Some(name) = names.iter().find(|name| !items.iter().any(|item| item[field] == **name)) {
            refuse!(
                if code.is_empty() { kind.not_found } else { code },
                "The {} '{name}' does not exist",
                kind.resource_type
            );
        }
    }
    select(action, params, kind.plural, items)
}

/// Applies a request's filters and paging.
pub(super) fn select(action: &str, params: &Value, field: &str, mut items: Vec<impl Borrow<Value>>) -> Answer {
    let model = Model::named("ec2")?;
    let list = if params.has("Filter") { "Filter" } else { "Filters" };
    let filters = params.list(list);
    let count: usize = filters.iter().map(|filter| filter.list("Values").len()).sum();
    require!(
        count <= 200,
        "FilterLimitExceeded",
        "The maximum number of filter values specified on a single call is 200"
    );
    for filter in filters {
        let name = filter.text("Name");
        // The model lists a call's filters only in its documentation.
        let listed = model.input_member(action, list).map_or("", |member| &member.documentation);
        let is_valid =
            name.starts_with("tag:") || name == "tag-value" || listed.contains(&format!("<code>{name}</code>"));
        require!(is_valid, INVALID, "The filter '{name}' is invalid");
        let item_shape =
            model.operation(action)?.output.as_ref().and_then(|output| model.shape(output).members.get(field));
        // Instances are filtered before they are wrapped in reservations.
        let item_shape = item_shape.map(|member| if field == "Reservations" { "Instance" } else { &member.shape });
        let alias = ALIASES.iter().filter(|alias| alias.0 == name).map(|alias| alias.1);
        let path = std::iter::once(name).chain(alias).find_map(|name| field_path(model, item_shape?, name));
        if path.is_none() && !name.starts_with("tag") {
            return Err(AwsError::not_implemented(format!("the filter '{name}' of {action}")));
        }
        let patterns = filter.texts("Values");
        items.retain(|item| {
            let item = item.borrow();
            let values = path.as_ref().map_or_else(|| tag_values(item, name), |path| values_at(item, path));
            values.iter().any(|value| patterns.iter().any(|pattern| matches(pattern.as_bytes(), value.as_bytes())))
        });
    }
    PAGING.page(params, field, items)
}

/// The fields that a filter name such as `attachment.vpc-id` leads through.
fn field_path(model: &'static Model, shape: &str, name: &str) -> Option<Vec<&'static str>> {
    let mut shape = model.shapes.get(shape)?;
    let mut path = Vec::new();
    for part in name.split('.').map(|part| part.replace('-', "")) {
        if shape.kind == "list" {
            shape = model.shape(&shape.member);
        }
        let is_named =
            |field: &str| ["", "s", "es"].iter().any(|plural| field.eq_ignore_ascii_case(&format!("{part}{plural}")));
        let (field, member) = shape.members.iter().find(|(field, _)| is_named(field))?;
        path.push(field.as_str());
        shape = model.shape(member);
    }
    Some(path)
}

fn values_at(value: &Value, path: &[&str]) -> Vec<String> {
    match (value, path) {
        (Value::Array(items), _) => items.iter().flat_map(|item| values_at(item, path)).collect(),
        (Value::Null, _) => Vec::new(),
        (_, [field, rest @ ..]) => values_at(&value[field], rest),
        (_, []) => vec![value.as_str().map_or_else(|| value.to_string(), String::from)],
    }
}

fn tag_values(item: &Value, filter: &str) -> Vec<String> {
    let tags = item.list("Tags").iter().chain(item.list("TagSet"));
    let key = filter.strip_prefix("tag:");
    let field = if filter == "tag-key" { "Key" } else { "Value" };
    tags.filter(|tag| key.is_none_or(|key| tag["Key"] == key)).map(|tag| tag.text(field).into()).collect()
}

/// Filter values are patterns: `*`, `?`, and `\` to escape them.
pub(super) fn matches(pattern: &[u8], text: &[u8]) -> bool {
    match pattern {
        [] => text.is_empty(),
        [b'*', rest @ ..] => (0..=text.len()).any(|skip| matches(rest, &text[skip..])),
        [b'?', rest @ ..] => matches(rest, text) || (!text.is_empty() && matches(rest, &text[1..])),
        [b'\\', byte, rest @ ..] | [byte, rest @ ..] => text.first() == Some(byte) && matches(rest, &text[1..]),
    }
}
