//! Ready-made policies for common controllers.

use eksctl_config::AddonPolicies;

use crate::Account;
use crate::build::role::RoleWish;

/// Adds what `withAddonPolicies` asks for to a node role.
pub fn for_nodes(_account: &Account, _wanted: &AddonPolicies, _wish: &mut RoleWish) {}
