use aws_sdk_ec2::types::{Filter, RouteTable, RouteTableAssociation, RouteTableAssociationStateCode as State};
use eksctl_engine::{Class, Deletion, Driver, Fault, Live, Search, Status, Target, Update};
use eksctl_stack::kinds::network::Association;

use super::{FILTER_VALUES, filter, id_filter};
use crate::Aws;
use crate::reading::text;

const BY_SUBNET: &str = "association.subnet-id";

pub struct Associations(pub Aws);

fn state(association: &RouteTableAssociation) -> Option<&State> {
    association.association_state()?.state()
}

/// Those that hold or are about to. One that is being replaced stays in the list for a while.
pub fn current(tables: &[RouteTable]) -> impl Iterator<Item = (&RouteTable, &RouteTableAssociation)> {
    let all = tables.iter().flat_map(|table| table.associations().iter().map(move |association| (table, association)));
    all.filter(|(_, association)| matches!(state(association), None | Some(State::Associated | State::Associating)))
}

impl Associations {
    async fn tables(&self, filter: Filter) -> Result<Vec<RouteTable>, Fault> {
        describe!(self.0, describe_route_tables, vec![filter]).await
    }

    async fn aws_id(&self, subnet: &str) -> Result<String, Fault> {
        let tables = self.tables(filter(BY_SUBNET, [subnet])).await?;
        let found = current(&tables).find(|(_, association)| association.subnet_id() == Some(subnet));
        let id = found.and_then(|(_, association)| association.route_table_association_id.clone());
        id.ok_or_else(|| Fault::new(Class::NotFound, format!("{subnet} has no route table of its own")))
    }
}

impl Driver for Associations {
    type Kind = Association;
    const BATCH: usize = FILTER_VALUES;

    async fn read(&self, targets: &[Target<Association>]) -> Result<Vec<Live<Association>>, Fault> {
        let live = |(table, association): (&RouteTable, &RouteTableAssociation)| {
            let subnet = association.subnet_id()?;
            let spec = Association { subnet_id: subnet.to_owned(), route_table_id: text(table.route_table_id()) };
            Some(Live::new(subnet, spec).status(match state(association) {
                Some(state @ State::Associating) => Status::Pending(state.to_string()),
                _ => Status::Ready,
            }))
        };
        Ok(current(&self.tables(id_filter(BY_SUBNET, targets)).await?).filter_map(live).collect())
    }

    async fn find(&self, association: &Association, _: &Search) -> Result<Vec<String>, Fault> {
        Ok(vec![association.subnet_id.clone()])
    }

    async fn create(&self, Association { subnet_id, route_table_id }: &Association, _: &str) -> Result<String, Fault> {
        self.0
            .call(self.0.ec2().associate_route_table().subnet_id(subnet_id).route_table_id(route_table_id).send())
            .await?;
        Ok(subnet_id.clone())
    }

    async fn update(&self, Update { id, want, .. }: &Update<Association>) -> Result<(), Fault> {
        let request = self.0.ec2().replace_route_table_association().association_id(self.aws_id(id).await?);
        self.0.call(request.route_table_id(&want.route_table_id).send()).await.map(drop)
    }

    async fn delete(&self, target: &Target<Association>, _: &Deletion) -> Result<(), Fault> {
        let request = self.0.ec2().disassociate_route_table().association_id(self.aws_id(&target.id).await?);
        self.0.call(request.send()).await.map(drop)
    }
}
