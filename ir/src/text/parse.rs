//! Parsing. Values and blocks may be named before they are defined.

use std::mem::take;
use std::str::FromStr;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::tokens::{ParseError, Token, Tokens, is_name};
use super::{FORMAT_VERSION, literal};
use crate::{
    Block, Edge, Flaw, Function, ImageAction, ImageOp, Inst, Kernel, Op, Scalar, Site, Space,
    Struct, SubGroup, Terminator, Type, Value,
};

type Parsed<T> = Result<T, ParseError>;

/// A token can become a hundred bytes of kernel, so a file's size alone does not bound memory.
const MAX_TEXT_MIB: usize = 64;

impl FromStr for Kernel {
    type Err = ParseError;

    /// Parses and verifies the text form.
    fn from_str(text: &str) -> Parsed<Self> {
        Self::parse(text, None)
    }
}

impl Kernel {
    /// Like [`str::parse`], and locates each instruction at its own line of the file called `name`.
    ///
    /// # Errors
    /// If the text is malformed, or the kernel is not valid.
    pub fn parse_file(text: &str, name: &str) -> Result<Self, ParseError> {
        Self::parse(text, Some(name))
    }

    fn parse(text: &str, name: Option<&str>) -> Parsed<Self> {
        let mut parser = Parser {
            tokens: Tokens::new(text),
            kernel: Self::new(""),
            values: FxHashMap::default(),
            blocks: FxHashMap::default(),
            targets: Vec::new(),
            cases: Vec::new(),
            sites: SecondaryMap::new(),
            functions: Vec::new(),
            sources: Vec::new(),
        };
        parser.file()?;
        name.into_iter().for_each(|name| parser.locate(name));
        parser.finish()
    }
}

struct Parser<'t> {
    tokens: Tokens<'t>,
    kernel: Kernel,
    /// Each value, with its first use until it is defined.
    values: FxHashMap<&'t str, (Value, Option<Token<'t>>)>,
    blocks: FxHashMap<&'t str, Block>,
    /// The target of every edge, in the order of the text.
    targets: Vec<Token<'t>>,
    /// The cases of each switch, in that order too.
    cases: Vec<Vec<Token<'t>>>,
    /// Where each instruction and terminator starts.
    sites: SecondaryMap<Block, Vec<Token<'t>>>,
    /// The functions so far. The fields above are of the body that is being read.
    functions: Vec<Function>,
    sources: Vec<Source<'t>>,
}

/// What an error in a body that has been read needs of its text.
struct Source<'t> {
    values: FxHashMap<&'t str, (Value, Option<Token<'t>>)>,
    sites: SecondaryMap<Block, Vec<Token<'t>>>,
}

impl<'t> Parser<'t> {
    fn file(&mut self) -> Parsed<()> {
        if self.tokens.text.len() > MAX_TEXT_MIB << 20 {
            let message = format!("the text is larger than {MAX_TEXT_MIB} MiB");
            return Err(self.tokens.error(self.tokens.peek(), message));
        }
        self.tokens.expect("gir")?;
        let known = |text: &str| text.parse().ok().filter(|v| (1..=FORMAT_VERSION).contains(v));
        self.tokens.read(&format!("a format version up to {FORMAT_VERSION}"), known)?;
        while self.tokens.accept("function") {
            self.function()?;
        }
        self.tokens.expect("kernel")?;
        self.kernel.name = self.name("the kernel's name")?.text.to_owned();
        self.parenthesised(Self::parameter)?;
        self.requirements()?;
        self.body()?;
        self.tokens.read("the end of the file", |text| text.is_empty().then_some(()))
    }

    fn function(&mut self) -> Parsed<()> {
        let position = self.functions.len();
        let is_next = |text: &str| text.parse::<u8>().ok().filter(|&n| usize::from(n) == position);
        self.tokens.read(&format!("the number {position}, of at most 256 functions"), is_next)?;
        self.tokens.expect("(")?;
        let mut packed = 0;
        while !self.tokens.accept(")") {
            if !self.kernel.parameters.is_empty() {
                self.tokens.expect(",")?;
            }
            if self.tokens.accept("{") {
                packed = self.list(Self::parameter)?.len();
                self.tokens.expect("}")?;
                self.tokens.expect(")")?;
                break;
            }
            self.parameter()?;
        }
        let result = (self.tokens.peek().text == ":").then(|| self.type_suffix()).transpose()?;
        self.body()?;
        let body = self.resolve()?;
        self.functions.push(Function { body, result, packed });
        Ok(())
    }

    fn body(&mut self) -> Parsed<()> {
        self.tokens.expect("{")?;
        loop {
            match self.tokens.peek().text {
                "local" => self.array(Space::Local)?,
                "private" => self.array(Space::Private)?,
                "table" => self.table()?,
                _ => break,
            }
        }
        self.block(Block::ENTRY)?;
        while !self.tokens.accept("}") {
            let block = self.kernel.add_block();
            self.block(block)?;
        }
        Ok(())
    }

    fn requirements(&mut self) -> Parsed<()> {
        if self.tokens.accept("group_size") {
            let start = self.tokens.peek();
            let sizes = self.parenthesised(Self::size)?.try_into();
            let wrong = |_| self.tokens.error(start, "`group_size` takes three sizes".into());
            self.kernel.group_size = Some(sizes.map_err(wrong)?);
        }
        if self.tokens.accept("sub_group_size") {
            self.tokens.expect("(")?;
            self.kernel.sub_group_size = Some(self.size()?);
            self.tokens.expect(")")?;
        }
        if self.tokens.accept("globals") {
            self.kernel.globals = self.bytes()?;
        }
        Ok(())
    }

    fn bytes(&mut self) -> Parsed<Vec<u8>> {
        self.tokens.read("pairs of hexadecimal digits in quotes", |text| {
            let digits = text.strip_prefix('"')?.strip_suffix('"')?;
            (0..digits.len())
                .step_by(2)
                .map(|at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok())
                .collect()
        })
    }

    fn size(&mut self) -> Parsed<u32> {
        self.tokens.read("a size from 1", |text| text.parse().ok().filter(|&size| size > 0))
    }

    fn locate(&mut self, name: &str) {
        let (text, mut line, mut counted) = (self.tokens.text, 1, 0);
        for block in self.kernel.blocks.keys() {
            for index in 0..self.kernel.blocks[block].insts.len() {
                let offset = self.sites[block][index].offset;
                line += text[std::mem::replace(&mut counted, offset)..offset].matches('\n').count();
                self.kernel.blocks[block].insts[index].location =
                    self.kernel.locations.add(name, line as u32, 0);
            }
        }
    }

    /// Gives the body that has been read, and makes ready for the next.
    fn resolve(&mut self) -> Parsed<Kernel> {
        let undefined = self.values.values().filter_map(|&(value, usage)| Some((value, usage?)));
        if let Some((_, usage)) = undefined.min_by_key(|&(value, _)| value) {
            return Err(self.tokens.error(usage, format!("{} is never defined", usage.text)));
        }
        for (edge, &name) in self.kernel.edges_mut().zip(&self.targets) {
            let missing = || self.tokens.error(name, format!("there is no block `{}`", name.text));
            edge.target = *self.blocks.get(name.text).ok_or_else(missing)?;
        }
        self.resolve_cases()?;
        self.blocks.clear();
        self.targets.clear();
        self.sources.push(Source { values: take(&mut self.values), sites: take(&mut self.sites) });
        Ok(std::mem::replace(&mut self.kernel, Kernel::new("")))
    }

    fn finish(mut self) -> Parsed<Kernel> {
        let mut kernel = self.resolve()?;
        kernel.functions = self.functions;
        if let Err(error) = kernel.verify() {
            let source = &self.sources[error.function.unwrap_or(kernel.functions.len())];
            let mut message = error.flaw.to_string();
            if let Flaw::NotDominated(value) = error.flaw
                && let Some((name, _)) = source.values.iter().find(|(_, entry)| entry.0 == value)
            {
                message = message.replace(&value.to_string(), name);
            }
            let Site { block, index } = error.site;
            return Err(self.tokens.error(source.sites[block][index], message));
        }
        kernel.renumber_values();
        kernel.functions.iter_mut().for_each(|function| function.body.renumber_values());
        Ok(kernel)
    }

    fn parameter(&mut self) -> Parsed<()> {
        let token = self.tokens.take();
        let name = token.text.strip_prefix('%').filter(|name| is_name(name));
        let name = name.ok_or_else(|| self.tokens.expected(token, "a parameter such as `%out`"))?;
        let ty = self.type_suffix()?;
        let quoted = self.tokens.peek().text.strip_prefix('"').and_then(|s| s.strip_suffix('"'));
        if quoted.is_some() {
            self.tokens.take();
        }
        let value = if ty == Scalar::I8.into() && self.tokens.accept_before_number("size") {
            let size = self
                .tokens
                .read("a size in bytes", |text| text.parse().ok().filter(|&size| size > 0))?;
            self.kernel.add_struct_parameter(name, size, quoted)
        } else {
            self.kernel.add_parameter(name, ty, quoted)
        };
        self.bind(token, value)
    }

    fn table(&mut self) -> Parsed<()> {
        self.tokens.take();
        let name = self.value_name()?;
        let bytes = self.bytes()?;
        let value = self.kernel.add_table(bytes);
        self.bind(name, value)
    }

    fn array(&mut self, space: Space) -> Parsed<()> {
        self.tokens.take();
        let name = self.value_name()?;
        self.tokens.expect("[")?;
        let bytes = self.tokens.read("a size in bytes", |text| text.parse().ok())?;
        self.tokens.expect("]")?;
        let value = self.kernel.add_array(space, bytes);
        if self.tokens.accept("{") {
            let members = self.list(|parser| parser.tokens.read("a type", Type::named))?;
            self.tokens.expect("}")?;
            self.kernel.set_struct(value, Some(Struct(members)));
        }
        self.bind(name, value)
    }

    fn block(&mut self, block: Block) -> Parsed<()> {
        let name = self.name("a block's name")?;
        if self.blocks.insert(name.text, block).is_some() {
            return Err(self.tokens.error(name, format!("block `{}` is defined twice", name.text)));
        }
        self.kernel.blocks[block].phis = self.parenthesised(Self::definition)?;
        self.tokens.expect(":")?;
        loop {
            self.sites[block].push(self.tokens.peek());
            if let Some(terminator) = self.terminator()? {
                self.kernel.blocks[block].terminator = terminator;
                return Ok(());
            }
            let inst = self.inst()?;
            self.kernel.blocks[block].insts.push(inst);
        }
    }

    fn inst(&mut self) -> Parsed<Inst> {
        let mut result = None;
        if self.tokens.peek().text.starts_with('%') {
            result = Some(self.definition()?);
            self.tokens.expect("=")?;
        }
        let start = self.tokens.peek();
        let op = self.tokens.read("an operation or terminator", Op::named)?;
        let has_operands = match op {
            Op::Barrier(_) | Op::Fence(_) | Op::Query(..) | Op::SubGroup(SubGroup::Lane) => false,
            Op::Address(_) | Op::Image(ImageOp { action: ImageAction::Query(_), .. }) => false,
            Op::Call(position) => {
                let missing =
                    || self.tokens.error(start, Flaw::NoSuchFunction(position).to_string());
                !self
                    .functions
                    .get(usize::from(position))
                    .ok_or_else(missing)?
                    .body
                    .parameters
                    .is_empty()
            }
            _ => true,
        };
        let operands = if has_operands { self.list(Self::operand)? } else { Vec::new() };
        if operands.len() > if matches!(op, Op::Call(_)) { Inst::MAX_OPERANDS } else { 3 } {
            return Err(self.tokens.error(start, format!("`{op}` has too many operands")));
        }
        Ok(Inst::new(op, &operands, result))
    }

    fn terminator(&mut self) -> Parsed<Option<Terminator>> {
        Ok(if self.tokens.accept("return") {
            Some(Terminator::Return)
        } else if self.tokens.accept("jump") {
            Some(Terminator::Jump(self.edge()?))
        } else if self.tokens.accept("branch") {
            let condition = self.operand()?;
            let mut edge = || self.tokens.expect(",").and_then(|()| self.edge());
            Some(Terminator::branch(condition, edge()?, edge()?))
        } else if self.tokens.accept("switch") {
            Some(self.switch()?)
        } else {
            None
        })
    }

    fn switch(&mut self) -> Parsed<Terminator> {
        let (selector, mut cases, mut edges) = (self.operand()?, Vec::new(), Vec::new());
        while edges.len() == cases.len() {
            self.tokens.expect(",")?;
            if !self.tokens.accept("default") {
                cases.push(self.tokens.take());
            }
            self.tokens.expect(":")?;
            edges.push(self.edge()?);
        }
        self.cases.push(cases);
        Ok(Terminator::Switch { selector, cases: Vec::new(), edges })
    }

    /// The type of a selector says what its cases mean, and it may be defined further down.
    fn resolve_cases(&mut self) -> Parsed<()> {
        let mut written = take(&mut self.cases).into_iter();
        for block in self.kernel.blocks.values_mut() {
            let Terminator::Switch { selector, cases, .. } = &mut block.terminator else {
                continue;
            };
            let scalar = self.kernel.values[*selector].0.element();
            for token in written.next().into_iter().flatten() {
                let wrong = || self.tokens.expected(token, "a case or `default`");
                cases.push(literal::parse(scalar, token.text).ok_or_else(wrong)?);
            }
        }
        Ok(())
    }

    fn edge(&mut self) -> Parsed<Edge> {
        let name = self.name("a block's name")?;
        self.targets.push(name);
        Ok(Edge { target: Block::ENTRY, arguments: self.parenthesised(Self::operand)? })
    }

    fn operand(&mut self) -> Parsed<Value> {
        let token = self.tokens.take();
        if token.text.starts_with('%') {
            return Ok(self.mention(token).0);
        }
        let ty = match (token.text, self.tokens.peek().text) {
            (_, ":") => self.type_suffix()?,
            ("true" | "false", _) => Scalar::Bool.into(),
            _ => return Err(self.tokens.expected(token, "a value, or a constant such as `1:i32`")),
        };
        match token.text {
            "undef" => return Ok(self.kernel.undef(ty)),
            "any" => return Ok(self.kernel.any(ty)),
            _ => {}
        }
        let bits = literal::parse(ty.element(), token.text);
        let bits =
            bits.ok_or_else(|| self.tokens.expected(token, &format!("a constant that fits {ty}")))?;
        Ok(self.kernel.constant(ty, bits))
    }

    /// `%name: type`.
    fn definition(&mut self) -> Parsed<Value> {
        let name = self.value_name()?;
        let ty = self.type_suffix()?;
        let (value, usage) = self.mention(name);
        let value = *value;
        usage.take().ok_or_else(|| self.defined_twice(name))?;
        self.kernel.values[value].0 = ty;
        Ok(value)
    }

    fn mention(&mut self, name: Token<'t>) -> &mut (Value, Option<Token<'t>>) {
        // The type is set by the definition.
        let unknown = || (self.kernel.add_value(Scalar::Bool.into()), Some(name));
        self.values.entry(name.text).or_insert_with(unknown)
    }

    /// Ends the declaration of a parameter, an array or a table.
    fn bind(&mut self, name: Token<'t>, value: Value) -> Parsed<()> {
        if self.kernel.alignment(value).is_some() && self.tokens.accept_before_number("align") {
            let fits = |&bytes: &u32| bytes.is_power_of_two() && bytes <= Kernel::MAX_ALIGNMENT;
            let what = format!("a power of two up to {}", Kernel::MAX_ALIGNMENT);
            let bytes = self.tokens.read(&what, |text| text.parse().ok().filter(fits))?;
            self.kernel.align(value, bytes);
        }
        self.values
            .insert(name.text, (value, None))
            .map_or(Ok(()), |_| Err(self.defined_twice(name)))
    }

    fn defined_twice(&self, name: Token<'_>) -> ParseError {
        self.tokens.error(name, format!("{} is defined twice", name.text))
    }

    fn type_suffix(&mut self) -> Parsed<Type> {
        self.tokens.expect(":")?;
        self.tokens.read("a type", Type::named)
    }

    fn name(&mut self, what: &str) -> Parsed<Token<'t>> {
        let token = self.tokens.peek();
        self.tokens.read(what, |text| is_name(text).then_some(token))
    }

    fn value_name(&mut self) -> Parsed<Token<'t>> {
        let token = self.tokens.peek();
        self.tokens.read("a name such as `%x`", |text| text.starts_with('%').then_some(token))
    }

    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.tokens.accept(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// A list in parentheses, which may be left out when it is empty.
    fn parenthesised<T>(&mut self, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        if !self.tokens.accept("(") || self.tokens.accept(")") {
            return Ok(Vec::new());
        }
        let items = self.list(item)?;
        self.tokens.expect(")")?;
        Ok(items)
    }
}
