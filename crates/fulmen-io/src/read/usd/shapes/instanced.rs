//! Builds the geometry of a USD point instancer: a copy of a prototype for each instance. The copies share their
//! prototype's faces.
//!
//! A *prototype* is a prim with all prims under it, and may itself hold point instancers. Each copy is recorded with
//! its instance's id, so that lightning can stay on one instance while others appear, vanish or change order.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::sync::Arc;

use fulmen_geo::{MeshPart, Shape};
use glam::DAffine3;
use rustc_hash::FxBuildHasher;

use super::{StageShapes, kind_of_type};
use crate::read::error::{Fault, Loaded, Parsed};
use crate::read::geometry::{Geometry, GeometryBudget, ObjectKind};
use crate::read::usd::schema::instancer::{self, PointInstance};
use crate::read::usd::stage::RelationshipTarget;
use crate::read::usd::visibility;

/// How deeply point instancers may be nested in each other's prototypes.
const MAX_NESTING: usize = 16;

/// One shape of a prototype.
struct PrototypeShape {
    /// A hash of the shape's path, which tells it from the prototype's other shapes.
    id: u64,
    geometry: Arc<Geometry>,
    /// From the shape's space to that of an instance.
    transform: DAffine3,
}

impl PrototypeShape {
    /// Adds a copy of the shape to an instancer's geometry. If the shape is another instancer, each of its copies is
    /// added.
    fn copy_to(&self, all: &mut Geometry, instance: &PointInstance) {
        let copy_id = FxBuildHasher.hash_one((instance.id, self.id));
        let transform = instance.transform * self.transform;
        let mut add_part = |inner_id: u64, shape: &Arc<Shape>, transform: DAffine3| {
            let mut part = MeshPart::new(FxBuildHasher.hash_one((copy_id, inner_id)), shape.clone(), transform);
            part.is_instance = true;
            all.instances.push(part);
        };
        if let Some(shape) = &self.geometry.shape {
            add_part(0, shape, transform);
        }
        for inner in &self.geometry.instances {
            add_part(inner.id, inner.shape(), transform * *inner.transform());
        }
        for (index, line) in self.geometry.lines.iter().enumerate() {
            let inner_id = self.geometry.line_ids.get(index).copied().unwrap_or(index as u64);
            all.lines.push(line.iter().map(|&point| transform.transform_point3(point)).collect());
            all.line_ids.push(FxBuildHasher.hash_one((copy_id, inner_id)));
        }
    }
}

impl StageShapes {
    /// The root prim of each of an instancer's prototypes. A deactivated one is `None`, and its instances are not
    /// shown.
    fn prototypes(&self, instancer: usize) -> Parsed<Vec<Option<usize>>> {
        let targets = self.stage.targets(instancer, "prototypes").unwrap_or_default();
        let root_prim = |target: RelationshipTarget| match target {
            RelationshipTarget::Missing(path) => Err(format!("there is no prototype {path}")),
            target => Ok(target.prim()),
        };
        targets.into_iter().map(root_prim).collect()
    }

    /// The prims in a point instancer's prototypes, and in those of any instancers among them. For a prim of any other
    /// type the list is empty.
    pub(super) fn prototype_members(&self, prim: usize) -> Parsed<&[usize]> {
        if !self.is_instancer(prim) {
            return Ok(&[]);
        }
        self.prototype_members[prim].get_or_init(|| self.find_members(prim)).as_deref().map_err(String::clone)
    }

    fn find_members(&self, instancer: usize) -> Parsed<Vec<usize>> {
        let mut members = BTreeSet::new();
        let mut pending = Vec::from_iter(self.prototypes(instancer)?.into_iter().flatten());
        while let Some(member) = pending.pop() {
            if !members.insert(member) {
                continue;
            }
            if self.is_instancer(member) {
                pending.extend(self.prototypes(member)?.into_iter().flatten());
            } else {
                pending.extend(&self.children[member]);
            }
        }
        if members.contains(&instancer) {
            return Err("it is among its own prototypes".to_owned());
        }
        Ok(Vec::from_iter(members))
    }

    /// All of a point instancer's instances. If its prototypes have no faces or curves, the geometry is a
    /// particle for each instance. `nesting` is the number of instancers through whose prototypes it was reached.
    pub(super) fn instanced_geometry(&self, prim: usize, time: f64, nesting: usize) -> Loaded<Geometry> {
        if nesting >= MAX_NESTING {
            return Err(format!("point instancers nest more than {MAX_NESTING} deep, which is the limit").into());
        }
        let instances = instancer::instances(self.stage.opinions(prim), time, self.codes_per_second)?;
        let mut all = Geometry::default();
        if self.kind(prim) == ObjectKind::Points {
            // Inside another instancer's prototype only faces and curves count.
            if nesting == 0 {
                all.points.extend(instances.iter().map(|instance| instance.transform.translation));
                all.point_ids.extend(instances.iter().map(|instance| instance.id));
            }
            return Ok(all);
        }
        let shapes_of_prototype = self.used_prototypes(prim, &instances, time, nesting)?;
        for instance in &instances {
            for shape in &shapes_of_prototype[instance.prototype] {
                shape.copy_to(&mut all, instance);
            }
        }
        Ok(all)
    }

    /// The shapes of each prototype, by its index. Only those that the instances use are read. Refuses instances that
    /// would together pass the limits, before any is copied.
    fn used_prototypes(
        &self,
        instancer: usize,
        instances: &[PointInstance],
        time: f64,
        nesting: usize,
    ) -> Loaded<Vec<Vec<PrototypeShape>>> {
        let prototypes = self.prototypes(instancer)?;
        let mut use_counts = vec![0; prototypes.len()];
        for &PointInstance { prototype, .. } in instances {
            *use_counts.get_mut(prototype).ok_or_else(|| format!("there is no prototype {prototype}"))? += 1;
        }
        let mut budget = GeometryBudget::default();
        let mut shapes_of_prototype = Vec::new();
        for (root, use_count) in prototypes.into_iter().zip(use_counts) {
            let shapes = match root {
                Some(root) if use_count > 0 => self.prototype_shapes(root, time, nesting)?,
                _ => Vec::new(),
            };
            for shape in &shapes {
                budget.add(&shape.geometry, use_count)?;
            }
            shapes_of_prototype.push(shapes);
        }
        Ok(shapes_of_prototype)
    }

    /// The faces and curves that the prototype with this root prim shows. Volumes in it are left out.
    fn prototype_shapes(&self, root: usize, time: f64, nesting: usize) -> Loaded<Vec<PrototypeShape>> {
        let mut shapes = Vec::new();
        let mut budget = GeometryBudget::default();
        let mut pending = vec![root];
        while let Some(prim) = pending.pop() {
            let path = &self.stage.prims[prim].path;
            let blame = |fault: Fault| fault.within(path);
            if visibility::is_invisible(self.stage.opinions(prim), time).map_err(blame)? {
                continue;
            }
            if !self.is_instancer(prim) {
                pending.extend(self.children[prim].iter().rev());
            }
            let kind = kind_of_type(&self.stage.opinions(prim).type_name);
            let has_shape =
                matches!(kind, ObjectKind::Mesh | ObjectKind::Curves | ObjectKind::Patch) || self.is_instancer(prim);
            if has_shape && visibility::is_rendered(&self.stage, prim).map_err(blame)? {
                let transform = self.transform_in_prototype(self.space(prim), root, time).map_err(blame)?;
                let geometry = self.geometry(prim, time, nesting + 1).map_err(blame)?;
                budget.add(&geometry, 1)?;
                // An empty shape would take time for each instance, and the budget does not count it.
                if geometry.shapes().next().is_some() || !geometry.lines.is_empty() {
                    shapes.push(PrototypeShape { id: FxBuildHasher.hash_one(path), geometry, transform });
                }
            }
        }
        Ok(shapes)
    }

    /// The product of the transforms from a prim up to and including the `root` of its prototype.
    fn transform_in_prototype(&self, prim: usize, root: usize, time: f64) -> Loaded<DAffine3> {
        let mut transform = DAffine3::IDENTITY;
        // An ancestor of the root has a lower index than the root.
        for ancestor in self.stage.ancestry(prim).take_while(|&ancestor| ancestor >= root) {
            let local = self.local_transform(ancestor, time)?;
            transform = local.matrix * transform;
            if !local.inherits {
                break;
            }
        }
        Ok(transform)
    }
}
