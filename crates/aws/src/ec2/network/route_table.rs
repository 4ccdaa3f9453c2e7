use aws_sdk_ec2::types::{self, ResourceType};
use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Target, Update};
use eksctl_stack::kinds::network::RouteTable;

use super::{FILTER_VALUES, by_tags, id_filter, tags};
use crate::Aws;
use crate::reading::{required, text};

pub struct RouteTables(pub Aws);

fn live(table: &types::RouteTable) -> Live<RouteTable> {
    Live::new(text(table.route_table_id()), RouteTable { vpc_id: text(table.vpc_id()), tags: tags::read(table.tags()) })
}

impl Driver for RouteTables {
    type Kind = RouteTable;
    const BATCH: usize = FILTER_VALUES;

    async fn read(&self, targets: &[Target<RouteTable>]) -> Result<Vec<Live<RouteTable>>, Fault> {
        let tables = describe!(self.0, describe_route_tables, vec![id_filter("route-table-id", targets)]).await?;
        Ok(tables.iter().map(live).collect())
    }

    async fn find(&self, _: &RouteTable, search: &Search) -> Result<Vec<String>, Fault> {
        let tables = describe!(self.0, describe_route_tables, by_tags(search)).await?;
        Ok(tables.into_iter().filter_map(|table| table.route_table_id).collect())
    }

    async fn create(&self, table: &RouteTable, token: &str) -> Result<String, Fault> {
        let request = self.0.ec2().create_route_table().client_token(token).vpc_id(&table.vpc_id);
        let request = request.tag_specifications(tags::on_create(ResourceType::RouteTable, &table.tags));
        required(
            self.0.call(request.send()).await?.route_table.and_then(|table| table.route_table_id),
            "route table id",
        )
    }

    async fn update(&self, Update { id, want, live, .. }: &Update<RouteTable>) -> Result<(), Fault> {
        tags::update(&self.0, id, &live.tags, &want.tags).await
    }

    async fn delete(&self, target: &Target<RouteTable>, _: &Deletion) -> Result<(), Fault> {
        self.0.call(self.0.ec2().delete_route_table().route_table_id(&target.id).send()).await.map(drop)
    }
}
