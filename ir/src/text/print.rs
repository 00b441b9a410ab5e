//! Printing.

use std::fmt::{self, Display, Formatter};

use super::literal::Literal;
use crate::{
    Block, BlockData, Edge, Feature, Fenced, Function, Inst, Kernel, Op, Origin, Parameter, Scalar,
    Site, Space, Terminator, Value,
};

/// Comments that a pass adds to a printed kernel, to show what it has worked out.
pub trait Annotations {
    /// A comment for the line that opens a block.
    fn on_block(&self, _block: Block) -> Option<String> {
        None
    }

    /// A comment for an instruction or terminator.
    fn on_site(&self, _site: Site) -> Option<String> {
        None
    }
}

impl Annotations for () {}

impl Display for Kernel {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.annotated(&()).fmt(f)
    }
}

impl Kernel {
    /// The text form, with comments.
    pub fn annotated(&self, annotations: &impl Annotations) -> impl Display {
        fmt::from_fn(move |f| {
            writeln!(f, "gir {}\n", self.format_version())?;
            for (position, Function { body, result, packed }) in self.functions.iter().enumerate() {
                let (loose, packed) =
                    body.parameters.split_at(body.parameters.len().saturating_sub(*packed));
                write!(f, "function {position}({}", body.parameter_list(loose))?;
                if !packed.is_empty() {
                    let comma = if loose.is_empty() { "" } else { ", " };
                    write!(f, "{comma}{{{}}}", body.parameter_list(packed))?;
                }
                f.write_str(")")?;
                result.iter().try_for_each(|ty| write!(f, ": {ty}"))?;
                writeln!(f, "{}", body.braced(&()))?;
            }
            write!(f, "kernel {}({})", self.name, self.parameter_list(&self.parameters))?;
            if let Some([x, y, z]) = self.group_size {
                write!(f, " group_size({x}, {y}, {z})")?;
            }
            if let Some(size) = self.sub_group_size {
                write!(f, " sub_group_size({size})")?;
            }
            if !self.globals.is_empty() {
                write!(f, " globals {}", quoted(&self.globals))?;
            }
            self.braced(annotations).fmt(f)
        })
    }

    fn parameter_list(&self, parameters: &[Parameter]) -> impl Display {
        list(parameters, |f, parameter| {
            write!(f, "{}", self.definition(parameter.value))?;
            parameter.source_type.iter().try_for_each(|name| write!(f, " \"{name}\""))?;
            parameter.size.iter().try_for_each(|bytes| write!(f, " size {bytes}"))?;
            self.alignment_suffix(parameter.value).fmt(f)
        })
    }

    /// The arrays, tables and blocks.
    fn braced(&self, annotations: &impl Annotations) -> impl Display {
        fmt::from_fn(move |f| {
            writeln!(f, " {{")?;
            for value in self.values() {
                let alignment = self.alignment_suffix(value);
                if let Some(bytes) = self.table(value) {
                    writeln!(f, "  table {value} {}{alignment}", quoted(bytes))?;
                }
                if let (Origin::Array { bytes, .. }, Some(space)) =
                    (self.origin(value), self.ty(value).space())
                {
                    write!(f, "  {space} {value}[{bytes}]")?;
                    if let Some(members) = self.struct_of(value) {
                        write!(f, " {{{}}}", list(&members.0, |f, ty| ty.fmt(f)))?;
                    }
                    writeln!(f, "{alignment}")?;
                }
            }
            for (block, data) in &self.blocks {
                let phis = parenthesised(&data.phis, |f, &phi| self.definition(phi).fmt(f));
                line(f, format_args!("{block}{phis}:"), annotations.on_block(block))?;
                for index in 0..=data.insts.len() {
                    let site = Site { block, index };
                    line(
                        f,
                        format_args!("  {}", self.display_site(site)),
                        annotations.on_site(site),
                    )?;
                }
            }
            writeln!(f, "}}")
        })
    }

    /// The instruction or terminator at a site.
    pub fn display_site(&self, site: Site) -> impl Display {
        let data = &self.blocks[site.block];
        fmt::from_fn(move |f| match data.insts.get(site.index) {
            Some(inst) => self.write_inst(f, inst),
            None => self.write_terminator(f, &data.terminator),
        })
    }

    /// A value as it is written where it is used.
    pub fn display_value(&self, value: Value) -> impl Display {
        let ty = self.ty(value);
        fmt::from_fn(move |f| match self.origin(value) {
            Origin::Parameter(index) => write!(f, "%{}", self.parameters[index as usize].name),
            Origin::Constant(bits) if ty == Scalar::Bool.into() => {
                Literal(Scalar::Bool, bits).fmt(f)
            }
            Origin::Constant(bits) => write!(f, "{}:{ty}", Literal(ty.element(), bits)),
            Origin::Undef => write!(f, "undef:{ty}"),
            Origin::Any => write!(f, "any:{ty}"),
            Origin::Computed | Origin::Array { .. } | Origin::Table { .. } => value.fmt(f),
        })
    }

    /// The earliest that has all that the kernel needs, so that earlier releases read what they can.
    fn format_version(&self) -> u32 {
        let has_globals =
            !self.globals.is_empty() || self.insts().any(|inst| matches!(inst.op, Op::Address(_)));
        // Values that a pass has removed stay in the table, and are not printed.
        let printed = || {
            let defined = self.blocks.values().flat_map(|block| {
                block.phis.iter().copied().chain(block.insts.iter().filter_map(|inst| inst.result))
            });
            defined.chain(self.blocks.values().flat_map(BlockData::uses))
        };
        let is_generic = |value| self.ty(value).space() == Some(Space::Generic);
        if has_globals
            || printed().any(is_generic)
            || self.parameters().iter().any(|parameter| parameter.size.is_some())
            || !(self.extensions() - Feature::GenericPointers).is_empty()
            || self.features_of_data().has(Feature::Structs)
        {
            return 3;
        }
        let is_new_op = |inst: &Inst| match inst.op {
            Op::Barrier(fenced) => fenced != Fenced::Both,
            op => matches!(op, Op::Fence(_)),
        };
        let is_new = self.group_size.is_some()
            || self.sub_group_size.is_some()
            || self.values().any(|value| self.own_alignment(value).is_some())
            || printed().any(|value| self.origin(value) == Origin::Any)
            || self.insts().any(is_new_op);
        if is_new { 2 } else { 1 }
    }

    fn own_alignment(&self, value: Value) -> Option<u32> {
        self.alignment(value).filter(|&bytes| bytes != Self::DEFAULT_ALIGNMENT)
    }

    fn alignment_suffix(&self, value: Value) -> impl Display {
        let alignment = self.own_alignment(value);
        fmt::from_fn(move |f| alignment.iter().try_for_each(|bytes| write!(f, " align {bytes}")))
    }

    fn definition(&self, value: Value) -> impl Display {
        fmt::from_fn(move |f| write!(f, "{}: {}", self.display_value(value), self.ty(value)))
    }

    fn write_inst(&self, f: &mut Formatter<'_>, inst: &Inst) -> fmt::Result {
        if let Some(result) = inst.result {
            write!(f, "{} = ", self.definition(result))?;
        }
        let gap = if inst.operands.is_empty() { "" } else { " " };
        write!(f, "{}{gap}{}", inst.op, list(&inst.operands, |f, &v| self.display_value(v).fmt(f)))
    }

    fn write_terminator(&self, f: &mut Formatter<'_>, terminator: &Terminator) -> fmt::Result {
        let write_edge = |f: &mut Formatter<'_>, edge: &Edge| {
            let arguments = parenthesised(&edge.arguments, |f, &v| self.display_value(v).fmt(f));
            write!(f, "{}{arguments}", edge.target)
        };
        let edges = list(terminator.edges(), write_edge);
        match terminator {
            Terminator::Return => f.write_str("return"),
            Terminator::Jump(_) => write!(f, "jump {edges}"),
            Terminator::Branch { condition, .. } => {
                write!(f, "branch {}, {edges}", self.display_value(*condition))
            }
            Terminator::Switch { selector, cases, edges } => {
                write!(f, "switch {}", self.display_value(*selector))?;
                for (index, edge) in edges.iter().enumerate() {
                    match cases.get(index) {
                        Some(&case) => {
                            write!(f, ", {}: ", Literal(self.ty(*selector).element(), case))?
                        }
                        None => f.write_str(", default: ")?,
                    }
                    write_edge(f, edge)?;
                }
                Ok(())
            }
        }
    }
}

fn quoted(bytes: &[u8]) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_str("\"")?;
        bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}"))?;
        f.write_str("\"")
    })
}

fn line(f: &mut Formatter<'_>, text: fmt::Arguments<'_>, comment: Option<String>) -> fmt::Result {
    match comment {
        Some(comment) => writeln!(f, "{:47} ; {comment}", text.to_string()),
        None => writeln!(f, "{text}"),
    }
}

fn list<T>(items: &[T], each: impl Fn(&mut Formatter<'_>, &T) -> fmt::Result) -> impl Display {
    fmt::from_fn(move |f| {
        items.iter().enumerate().try_for_each(|(index, item)| {
            f.write_str(if index == 0 { "" } else { ", " })?;
            each(f, item)
        })
    })
}

fn parenthesised<T>(
    items: &[T],
    each: impl Fn(&mut Formatter<'_>, &T) -> fmt::Result,
) -> impl Display {
    let inner = list(items, each);
    fmt::from_fn(move |f| if items.is_empty() { Ok(()) } else { write!(f, "({inner})") })
}
