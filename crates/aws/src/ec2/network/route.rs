use aws_sdk_ec2::types::{self, RouteOrigin};
use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Target, Update};
use eksctl_stack::kinds::network::Route;

use super::{FILTER_VALUES, by_parent};
use crate::Aws;
use crate::reading::{join_id, split_id, text};

pub struct Routes(pub Aws);

fn live(table: &str, route: &types::Route) -> Option<Live<Route>> {
    let destination = route.destination_cidr_block().or(route.destination_ipv6_cidr_block())?;
    // A route that has been pointed elsewhere by hand shows where.
    let targets = [
        route.gateway_id(),
        route.nat_gateway_id(),
        route.egress_only_internet_gateway_id(),
        route.transit_gateway_id(),
        route.vpc_peering_connection_id(),
        route.network_interface_id(),
    ];
    let target = text(targets.into_iter().flatten().next());
    let spec = Route { route_table_id: table.to_owned(), destination: destination.to_owned(), target };
    Some(Live::new(join_id([table, destination]), spec))
}

/// The three calls take the same parameters, on builders that share no trait.
macro_rules! request {
    ($call:expr, $table:expr, $destination:expr) => {
        match $destination.contains(':') {
            true => $call.route_table_id($table).destination_ipv6_cidr_block($destination),
            false => $call.route_table_id($table).destination_cidr_block($destination),
        }
    };
    ($call:expr, $route:expr) => {{
        let Route { route_table_id, destination, target } = $route;
        let request = request!($call, route_table_id, destination);
        match target.split('-').next() {
            Some("nat") => request.nat_gateway_id(target),
            Some("eigw") => request.egress_only_internet_gateway_id(target),
            _ => request.gateway_id(target),
        }
    }};
}

impl Driver for Routes {
    type Kind = Route;
    const BATCH: usize = FILTER_VALUES;

    async fn read(&self, targets: &[Target<Route>]) -> Result<Vec<Live<Route>>, Fault> {
        let tables = describe!(self.0, describe_route_tables, by_parent("route-table-id", targets)).await?;
        let routes = tables.iter().flat_map(|table| table.routes().iter().map(move |route| (table, route)));
        // A VPN can propagate a route to the same destination.
        let routes = routes.filter(|(_, route)| route.origin() != Some(&RouteOrigin::EnableVgwRoutePropagation));
        Ok(routes.filter_map(|(table, route)| live(table.route_table_id()?, route)).collect())
    }

    async fn find(&self, route: &Route, _: &Search) -> Result<Vec<String>, Fault> {
        Ok(vec![join_id([&route.route_table_id, &route.destination])])
    }

    async fn create(&self, route: &Route, _token: &str) -> Result<String, Fault> {
        self.0.call(request!(self.0.ec2().create_route(), route).send()).await?;
        Ok(join_id([&route.route_table_id, &route.destination]))
    }

    async fn update(&self, update: &Update<Route>) -> Result<(), Fault> {
        self.0.call(request!(self.0.ec2().replace_route(), &update.want).send()).await.map(drop)
    }

    async fn delete(&self, target: &Target<Route>, _: &Deletion) -> Result<(), Fault> {
        let [table, destination] = split_id(&target.id);
        self.0.call(request!(self.0.ec2().delete_route(), table, destination).send()).await.map(drop)
    }
}
