//! Checks a choice of storage, by making it again with fresh analyses.
//!
//! A run shows only what its input reaches. A value in the wrong variable may go unnoticed until some
//! later pass relies on it, and that pass would be blamed.

use cranelift_entity::SecondaryMap;
use genlab_ir::{Kernel, Site, Value};

use super::{Liveness, Place, Storage, Stored, Uniformity};
use crate::Error;
use crate::structured::{Nesting, Structured};

impl Stored {
    /// Code that is verified, with its values in some places.
    pub fn arranged(code: Structured, places: Vec<(Value, Place)>) -> Result<Self, Error> {
        let nesting = Nesting::new(&code);
        let (uniformity, liveness, storage) = arrange(&code, &nesting, places)?;
        Ok(Self { code, nesting, uniformity, liveness, storage })
    }

    pub fn verify(&self) -> Result<(), Error> {
        let (.., storage) = arrange(&self.code, &self.nesting, self.storage.places().collect())?;
        let abandoned = self.storage.first_abandoned(&storage);
        abandoned.map_or(Ok(()), |it| {
            Err(broken(&self.code.kernel, (it, None), "has an element with no cell"))
        })
    }
}

fn arrange(
    code: &Structured,
    nesting: &Nesting,
    places: Vec<(Value, Place)>,
) -> Result<(Uniformity, Liveness, Storage), Error> {
    let kernel = &code.kernel;
    let uniformity = Uniformity::new(kernel, nesting);
    let mut loop_of = SecondaryMap::new();
    for (block, data) in &kernel.blocks {
        data.definitions().for_each(|value| loop_of[value] = nesting.loop_of[block]);
        let has_escaped = |&value: &Value| {
            let around = loop_of[value].filter(|_| uniformity.is_uniform(value));
            around.is_some_and(|id| !nesting.loops[id].contains(block))
        };
        if let Some(value) = data.uses().find(has_escaped) {
            let user = data.insts.iter().position(|inst| inst.operands.contains(&value));
            let site = Site { block, index: user.unwrap_or(data.insts.len()) };
            let reason = format!("{value} is uniform, and is used outside its loop");
            return Err(Error::broken_at(kernel, (site, Some(definition(kernel, value))), reason));
        }
    }
    let mut liveness = Liveness::new(kernel, nesting, &uniformity);
    let mut storage = Storage::new(kernel, &uniformity);
    let arranged = storage.arrange(places, |value| liveness.ranges(value));
    arranged.map_err(|(values, flaw)| broken(kernel, values, &flaw))?;
    Ok((uniformity, liveness, storage))
}

fn broken(kernel: &Kernel, (value, other): (Value, Option<Value>), flaw: &str) -> Error {
    let sites = (definition(kernel, value), other.map(|other| definition(kernel, other)));
    Error::broken_at(kernel, sites, format!("{value} {flaw}"))
}

/// The instruction that defines a value, or for a phi the last edge that does.
fn definition(kernel: &Kernel, value: Value) -> Site {
    let mut sites = kernel.blocks.iter().filter_map(|(block, data)| {
        let mut copies = data.terminator.edges().iter().flat_map(|edge| kernel.copies(edge));
        let copy = copies.any(|(phi, _)| phi == value).then_some(data.insts.len());
        let index = data.insts.iter().position(|inst| inst.result == Some(value)).or(copy)?;
        Some(Site { block, index })
    });
    sites.next_back().expect("a computed value is defined")
}
