//! The subnet groups of RDS and ElastiCache, which differ only in their names and minimum of zones.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Cloud, INVALID, Table, subnet};
use crate::error::{Answer, AwsError};
use crate::json::Fields;

/// `users` holds what is placed in the groups of `table`.
pub(super) fn answer(cloud: &mut Cloud, table: &Table, users: &Table, action: &str, params: &Value) -> Answer {
    let (name, noun) = (params.text(table.id), table.id.trim_end_matches("Name"));
    let occupants: Vec<Value> = users.all(cloud).filter(|user| user[table.id] == name).cloned().collect();
    match action.split(noun).next().unwrap_or_default() {
        "Describe" => table.describe(cloud, params, Value::clone),
        "Create" => {
            let mut group = members(cloud, noun, params)?;
            group.copy(params, &[&format!("{noun}Description"), "Tags"]);
            Ok(json!({noun: table.add(cloud, name, group)?}))
        }
        "Modify" => {
            let (before, after) = (table.get(cloud, name)?.clone(), members(cloud, noun, params)?);
            require!(before["VpcId"] == after["VpcId"], INVALID, "The new subnets are not in the group's VPC.");
            let mut occupied = occupants.iter().flat_map(|user| user["Occupies"].strings());
            if let Some(id) = occupied.find(|id| before["Subnets"].mentions(id) && !after["Subnets"].mentions(id)) {
                refuse!(if noun == "DBSubnetGroup" { INVALID } else { "SubnetInUse" }, "The subnet {id} is in use.");
            }
            for occupant in &occupants {
                users.get(cloud, occupant.text(users.id))?[noun].merge(&after);
            }
            let group = table.get(cloud, name)?;
            group.merge(&after);
            Ok(json!({noun: group}))
        }
        "Delete" => {
            table.get(cloud, name)?;
            require!(occupants.is_empty(), table.busy, "The subnet group {name} is still in use.");
            table.remove(cloud, name);
            Ok(json!({}))
        }
        _ => Err(AwsError::not_implemented(action)),
    }
}

fn members(cloud: &mut Cloud, noun: &str, params: &Value) -> Answer {
    let (mut subnets, mut zones, mut vpcs) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    for id in params.texts("SubnetIds") {
        let subnet = subnet(cloud, id, "InvalidSubnet")?;
        zones.insert(subnet.text("AvailabilityZone").to_owned());
        vpcs.insert(subnet.text("VpcId").to_owned());
        let zone = json!({"Name": subnet["AvailabilityZone"]});
        subnets.push(json!({"SubnetIdentifier": id, "SubnetAvailabilityZone": zone, "SubnetStatus": "Active"}));
    }
    require!(vpcs.len() == 1, INVALID, "The subnets must be in one VPC.");
    let is_spread = zones.len() > 1 || noun != "DBSubnetGroup";
    require!(is_spread, "DBSubnetGroupDoesNotCoverEnoughAZs", "The subnet group must cover at least two zones.");
    Ok(json!({"Subnets": subnets, "VpcId": vpcs.first(), "SubnetGroupStatus": "Complete"}))
}
