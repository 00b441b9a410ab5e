//! A compiled kernel, and its place in a binary.

use gen_isa::{DataKind, DataSection, LineTable, Relocation, RelocationKind, Section, Zebin};

/// What the compiler makes of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Compiled {
    /// The machine code, and how to launch it.
    pub kernel: gen_isa::Kernel,
    /// The part of each thread's scratch memory that holds spilled registers.
    pub spill_bytes: u32,
    /// The tables. Their size is a multiple of the alignment that they need.
    pub(crate) data: Vec<u8>,
    /// What the program's variables start as, if the kernel uses any.
    pub(crate) globals: Vec<u8>,
    pub(crate) lines: Option<LineTable>,
}

impl Compiled {
    /// The binary, with the kernel's tables as its constant data.
    pub fn zebin(&self) -> Zebin {
        let mut zebin = Zebin::new(self.kernel.info.isa, Vec::new());
        self.clone().add_to(&mut zebin);
        zebin
    }

    /// Adds the kernel to a binary that holds only other kernels of its program, from this compiler.
    pub fn add_to(self, zebin: &mut Zebin) {
        if !self.data.is_empty() {
            let section = section(zebin, DataKind::Constant);
            let tables = &mut zebin.data[section].bytes;
            let alignment = 1 << self.data.len().trailing_zeros();
            tables.resize(tables.len().next_multiple_of(alignment), 0);
            // An immediate is the last quarter of its instruction.
            let places = [(12, RelocationKind::Low), (28, RelocationKind::High)];
            zebin.relocations.extend(places.iter().map(|&(offset, kind)| Relocation {
                section: Section::Kernel(zebin.kernels.len()),
                offset,
                kind,
                symbol: format!("{}.tables", self.kernel.info.name),
                target: Some((Section::Data(section), zebin.data[section].bytes.len() as u32)),
            }));
            zebin.data[section].bytes.extend(self.data);
        }
        if !self.globals.is_empty() {
            let section = section(zebin, DataKind::Global);
            zebin.data[section].bytes = self.globals;
        }
        zebin.lines.extend(self.lines.map(|lines| (self.kernel.info.name.clone(), lines)));
        zebin.kernels.push(self.kernel);
    }
}

/// The position of a binary's data of some kind, which is added if there is none.
fn section(zebin: &mut Zebin, kind: DataKind) -> usize {
    zebin.data.iter().position(|section| section.kind == kind).unwrap_or_else(|| {
        zebin.data.push(DataSection { kind, bytes: Vec::new() });
        zebin.data.len() - 1
    })
}
