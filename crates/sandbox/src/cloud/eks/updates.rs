//! Updates: one at a time for each cluster, node group or add-on.

use serde_json::{Value, json};

use super::{ADDON, CLUSTER, Cloud, IN_USE, NODEGROUP, NOT_FOUND, PAGING, Place};
use crate::error::{Answer, Result};
use crate::json::{Fields, now, uuid};

/// The status turns to `UPDATING` only after this share of the update's time.
const STATUS_LAG: f64 = 0.05;

pub(super) struct Update {
    pub kind: &'static str,
    pub wait: &'static str,
    /// Each `UpdateParamType` with its value; null ones are left out.
    pub params: Value,
}

impl Cloud {
    pub(super) fn update_in_progress(&mut self, place: &Place) -> Result<Option<Value>> {
        let mut updates = self.cluster(&place.cluster)?.updates.iter();
        Ok(updates
            .find(|(owner, update)| owner == place && update["status"] == "InProgress")
            .map(|(_, update)| update.clone()))
    }

    /// The part at `place`, if it can be updated now.
    pub(super) fn idle_part(&mut self, place: &Place) -> Answer {
        let (value, kind, name) = (self.part(place)?.clone(), place.part.name, &place.key);
        if let Some(update) = self.update_in_progress(place)? {
            refuse!(
                IN_USE,
                "Cannot change {kind} {name} because it currently has update {} in progress",
                update.text("id")
            );
        }
        let status = value.text("status");
        require!(
            !["CREATING", "DELETING"].contains(&status),
            IN_USE,
            "Cannot change {kind} {name} while an operation is in progress: it is {status}"
        );
        Ok(value)
    }

    /// Nothing can be added to a cluster, or upgraded in it, while its version changes.
    pub(super) fn steady_cluster(&mut self, place: &Place) -> Answer {
        let update = self.update_in_progress(&place.at(CLUSTER, ""))?;
        if let Some(update) = update.filter(|update| update.text("type").starts_with("Version")) {
            refuse!(IN_USE, "Cluster {} currently has update {} in progress", place.cluster, update.text("id"));
        }
        self.running_cluster(place)
    }

    /// Starts an update that `apply` carries out when its time is over. An error from `apply` fails the update.
    pub(super) fn start_update(
        &mut self,
        place: Place,
        update: Update,
        apply: impl FnOnce(&mut Self, &Place) -> Result + Send + 'static,
    ) -> Answer {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        let given = update.params.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        let params: Value = given.map(|(kind, value)| json!({"type": kind, "value": text(value)})).collect();
        let id = uuid();
        let record = json!({"id": id, "status": "InProgress", "type": update.kind, "params": params, "createdAt": now(), "errors": []});
        self.cluster(&place.cluster)?.updates.push((place.clone(), record.clone()));
        let lagging = place.clone();
        self.after_delay(self.timing.of(update.wait).mul_f64(STATUS_LAG), move |cloud| {
            cloud.set_status(&lagging, "UPDATING").map(drop)
        });
        self.after(update.wait, move |cloud| {
            cloud.part(&place)?.merge(&json!({"status": "ACTIVE", "modifiedAt": now()}));
            let outcome = match apply(cloud, &place) {
                Ok(()) => json!({"status": "Successful"}),
                Err(error) => {
                    json!({"status": "Failed", "errors": [{"errorCode": error.code, "errorMessage": error.message}]})
                }
            };
            let updates = cloud.cluster(&place.cluster)?.updates.iter_mut();
            updates.filter(|(_, update)| update["id"] == id).for_each(|(_, update)| update.merge(&outcome));
            Ok(())
        });
        Ok(json!({"update": record}))
    }

    /// An update that overlays `change`.
    pub(super) fn update_fields(&mut self, place: Place, update: Update, change: Value) -> Answer {
        self.start_update(place, update, move |cloud, place| cloud.part(place).map(|value| value.merge(&change)))
    }
}

/// A node group's or add-on's updates are found only together with its name.
pub(super) fn read(cloud: &mut Cloud, params: &Value) -> Answer {
    let part = [NODEGROUP, ADDON].into_iter().find(|part| params.has(part.key_field)).unwrap_or(CLUSTER);
    let place = Place::named(part, params);
    cloud.part(&place)?;
    let mut updates =
        cloud.cluster(&place.cluster)?.updates.iter().filter(|(owner, _)| *owner == place).map(|(_, update)| update);
    let Some(id) = params.get_text("updateId") else {
        return PAGING.page(params, "updateIds", updates.map(|update| update["id"].clone()));
    };
    match updates.find(|update| update["id"] == id) {
        Some(update) => Ok(json!({"update": update})),
        None => refuse!(NOT_FOUND, "No update found for ID: {id}"),
    }
}
