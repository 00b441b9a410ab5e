//! Between the native form of an instruction and the 8-byte one.
//!
//! Compaction changes no meaning, so it works on bits alone. An instruction compacts exactly when
//! expanding the result gives its bits back: no rule here says which fields may be dropped.

use super::tables;
use crate::isa::{CompactForm, Word};
use crate::{Form, Type};

impl CompactForm {
    #[inline(always)]
    fn expand(&self, compact: Word, native: &mut Word) {
        for &(from, to) in self.copied {
            native.set(to, compact.get(from));
        }
        for list in self.indexed {
            native.scatter(list.pieces, list.values[compact.gather(list.index) as usize]);
        }
    }

    #[inline(always)]
    fn compact(&self, native: Word, compact: &mut Word) -> Option<()> {
        for list in self.indexed {
            let (wanted, stored) = (native.gather(list.pieces), Word(!0).gather(list.pieces));
            let index = list.values.iter().position(|&value| value & stored == wanted)?;
            compact.scatter(list.index, index as u64);
        }
        for &(to, from) in self.copied {
            compact.set(to, native.get(from));
        }
        Some(())
    }
}

/// The form of the opcode, which lies at one place in both sizes, unless it is never compacted.
#[inline(always)]
fn form<const G: usize>(word: Word) -> Option<Form> {
    let tables = tables::<G>();
    match tables.opcodes.opcode(word.get(tables.encoding.opcode)) {
        Some(opcode) => (tables.compact_forms.exist_for)(opcode).then_some(opcode.form()),
        // The decoder will name it.
        None => Some(Form::Bare),
    }
}

/// Which source is an immediate, and its type.
#[inline(always)]
fn immediate<const G: usize>(native: Word) -> Option<(usize, Type)> {
    let layout = &tables::<G>().encoding;
    let index = layout.sources.iter().position(|source| source.place.holds_immediate(native))?;
    let ty = (layout.immediate_types.value)(native.get(layout.sources[index].place.ty));
    Some((index, ty.unwrap_or(Type::Ud)))
}

/// The native instruction that a compacted one stands for.
pub(super) fn expand<const G: usize>(compact: u64) -> Option<Word> {
    let (forms, layout) = (&tables::<G>().compact_forms, &tables::<G>().encoding);
    let (compact, mut native) = (Word(compact.into()), Word::default());
    match form::<G>(compact)? {
        Form::Ternary => forms.ternary.expand(compact, &mut native),
        Form::Dpas => forms.dpas.expand(compact, &mut native),
        _ => {
            forms.common.expand(compact, &mut native);
            let Some((index, ty)) = immediate::<G>(native) else {
                forms.registers.expand(compact, &mut native);
                return Some(native);
            };
            match index {
                0 => forms.immediates[0].expand(compact, &mut native),
                _ => forms.immediates[1].expand(compact, &mut native),
            }
            let short = compact.gather(&forms.short_immediate) as u32;
            // The immediate overlaps src1's subregister.
            native = native.without(layout.immediate);
            native.set(layout.immediate, (forms.lengthen)(ty, short));
        }
    }
    Some(native)
}

/// The compacted form of a native instruction, if it has one.
pub(super) fn compact<const G: usize>(native: Word) -> Option<u64> {
    let (forms, layout) = (&tables::<G>().compact_forms, &tables::<G>().encoding);
    let mut compact = Word::default();
    match (form::<G>(native)?, immediate::<G>(native)) {
        (Form::Ternary, _) => forms.ternary.compact(native, &mut compact)?,
        (Form::Dpas, _) => forms.dpas.compact(native, &mut compact)?,
        (_, Some((index, ty))) => {
            let rest = native.without(layout.immediate);
            forms.common.compact(rest, &mut compact)?;
            match index {
                0 => forms.immediates[0].compact(rest, &mut compact)?,
                _ => forms.immediates[1].compact(rest, &mut compact)?,
            }
            let short = (forms.shorten)(ty, native.get(layout.immediate));
            compact.scatter(&forms.short_immediate, short.into());
        }
        (_, None) => {
            forms.common.compact(native, &mut compact)?;
            forms.registers.compact(native, &mut compact)?;
        }
    }
    compact.set(layout.compacted, true);
    let compact = compact.0 as u64;
    (expand::<G>(compact)? == native).then_some(compact)
}
