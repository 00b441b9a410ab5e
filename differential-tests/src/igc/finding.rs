//! A program that Intel's compiler fails on, and all that can be learnt about it by machine.

use std::collections::BTreeMap;

use gen_isa::{Code, Isa};
use serde::{Deserialize, Serialize};

use super::compile::Manner;
use super::judge::shrink;
use super::{Igc, IgcError, Kind, Subject, Switch, Switches, Symptom};
use crate::peers::{Exported, Peer, PeerError};

/// A program, and how it goes wrong under some switches.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// The program.
    pub subject: Subject,
    /// The switches.
    pub switches: Switches,
    /// What goes wrong.
    pub symptom: Symptom,
    /// The seed that it came from, if it was generated.
    pub seed: Option<u64>,
}

/// What a peer makes of a program.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Opinion {
    Agrees,
    Differs(String),
    Silent(String),
}

/// A change of switches that makes a finding go away.
pub(super) struct Cure {
    /// Such as `with no-schedule`.
    pub change: String,
    pub switches: Switches,
}

impl Finding {
    /// A kernel's neighbours in a file can change its code. They are kept only if they matter.
    pub(super) fn new(
        igc: &Igc,
        subject: Subject,
        mut symptom: Symptom,
        seed: Option<u64>,
    ) -> Result<Self, IgcError> {
        let (mut subject, switches) = (subject.with_input(symptom.input), igc.switches.clone());
        if let Some((source, kernel)) = symptom.company.clone() {
            match igc.check(&subject)? {
                // A compiler that uses freed memory may crash in one file, and go astray in another.
                Err(alone) if alone.is_like(&symptom) || alone.kind == Kind::CompilerCrash => {
                    symptom = alone;
                }
                _ => {
                    let source = source.to_string();
                    subject.original = Some(Exported { source, kernel, ..subject.exported() });
                }
            }
        }
        Ok(Self { subject, switches, symptom, seed })
    }

    /// What this has in common with other failures of the same cause, as far as a few more calls of
    /// the compiler can tell. It depends on nothing else that a campaign has met.
    pub(super) fn signature(&self, igc: &Igc) -> Result<String, IgcError> {
        let kind = self.symptom.kind.name();
        // What one kernel leaves behind in the compiler can spoil the next one's code in any way.
        if self.symptom.company.is_some() && self.symptom.kind.has_code() {
            return Ok(format!("{kind} only beside other kernels"));
        }
        if let Some(first) = self.symptom.leads.crosstalk.first() {
            return Ok(format!("wrong code in which {}", first.kind));
        }
        if let Some(gist) = self.symptom.gist() {
            return Ok(format!("{kind}: {gist}"));
        }
        for switch in self.switches.iter().filter(|switch| switch.is_unusual()) {
            if self.is_cured_by(igc, self.switches.without(switch))? {
                return Ok(format!("{kind} under {}", switch.name()));
            }
        }
        if self.symptom.leads.reads_garbage {
            return Ok(format!("{kind} from what nothing wrote"));
        }
        Ok(match self.symptom.place.and_then(|place| self.subject.type_stored_at(place)) {
            Some(element) => format!("{kind} in an {element}"),
            None => kind.into(),
        })
    }

    /// The smallest program that could be found to fail in the same way, under the fewest switches.
    /// OpenCL C that fails only as it was written keeps its text, but for kernels that it does not need.
    ///
    /// # Errors
    /// If the compiler cannot be run.
    pub fn reduced(&self, igc: &Igc) -> Result<Self, IgcError> {
        let mut best = self.clone();
        for switch in self.switches.iter().filter(|switch| switch.is_unusual()) {
            best.adopt(igc, best.subject.clone(), best.switches.without(switch))?;
        }
        // Each step towards a smaller hang would take the whole timeout.
        if self.symptom.kind == Kind::CompilerHang {
            return Ok(best);
        }
        if best.subject.original.is_some() {
            let mut exported = best.subject.clone();
            exported.original = None;
            if !best.adopt(igc, exported, best.switches.clone())? {
                best.drop_neighbours(igc)?;
                if !best.regenerate_neighbours(igc)? {
                    return Ok(best);
                }
                // Every later call compiles them, so they go first.
                best.shrink_neighbours(igc)?;
            }
        }

        let smallest = shrink(&igc.under(best.switches.clone()), &best.subject, &best.symptom)?;
        best.adopt(igc, smallest, best.switches.clone())?;
        Ok(best)
    }

    /// Takes these in place of its own, if the same goes wrong with them.
    pub(super) fn adopt(
        &mut self,
        igc: &Igc,
        subject: Subject,
        switches: Switches,
    ) -> Result<bool, IgcError> {
        match igc.under(switches.clone()).check(&subject)? {
            Err(symptom) if symptom.is_like(&self.symptom) => {
                *self = Self { subject, switches, symptom, seed: self.seed };
                Ok(true)
            }
            _ => Ok(false),
        }
    }

    /// Each switch that, turned on or off by itself, gives the interpreter's results.
    pub(super) fn cures(&self, igc: &Igc) -> Result<Vec<Cure>, IgcError> {
        let mut cures = Vec::new();
        // Trying them all on a hang could take a timeout each.
        let is_hang = self.symptom.kind == Kind::CompilerHang;
        for switch in Switch::all().filter(|&switch| !is_hang || self.switches.contains(switch)) {
            let (word, switches) = match self.switches.contains(switch) {
                true => ("without", self.switches.without(switch)),
                false => ("with", self.switches.with(switch)),
            };
            if self.is_cured_by(igc, switches.clone())? {
                cures.push(Cure { change: format!("{word} {}", switch.name()), switches });
            }
        }
        Ok(cures)
    }

    fn is_cured_by(&self, igc: &Igc, switches: Switches) -> Result<bool, IgcError> {
        let igc = igc.under(switches).with(Manner::showing(self.symptom.kind));
        Ok(igc.check(&self.subject)?.is_ok())
    }

    pub(super) fn opinions(&self) -> Result<BTreeMap<String, Opinion>, IgcError> {
        let program = self.subject.exported();
        let ask = |&peer: &Peer| {
            let opinion = match peer.run(&program) {
                Ok(buffers) => (self.subject.differences(0, buffers.iter().map(Vec::as_slice)))
                    .map_or(Opinion::Agrees, |symptom| Opinion::Differs(symptom.headline().into())),
                Err(PeerError::Io(error)) => return Err(IgcError::Io(error)),
                Err(error) => Opinion::Silent(error.to_string()),
            };
            Ok((format!("{peer:?}"), opinion))
        };
        Peer::ALL.iter().map(ask).collect()
    }

    /// The kernel's machine code under some switches, or why there is none.
    pub(super) fn listing(&self, igc: &Igc, switches: &Switches) -> Result<String, IgcError> {
        let program = self.subject.exported();
        let zebin = match igc.under(switches.clone()).compile(&program)? {
            Ok(zebin) => zebin,
            Err(symptom) => return Ok(symptom.detail + "\n"),
        };
        let code = zebin
            .code()
            .find(|(name, _)| *name == program.kernel)
            .map_or(&[][..], |(_, code)| code);
        Ok(Code::decode(Isa::default(), code)
            .map_or_else(|e| format!("{e}\n"), |code| code.to_string()))
    }
}
