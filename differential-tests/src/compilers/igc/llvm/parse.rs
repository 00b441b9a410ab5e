//! Reads LLVM's text as its printer writes it: an instruction to a line, but for `switch`.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::arithmetic::{CASTS, OPERATORS, from_double};
use super::syntax::{Function, Global, Instruction, Module, Op, Operand, Parameter, Value};
use super::types::{Type, mask};
use super::wide::is_wide;
use super::{Result, UNDEFINED};

/// No register file or private array comes near it.
const MOST_ELEMENTS: usize = 1 << 16;

pub(super) fn parse(text: &str) -> Module<'_> {
    let (mut module, mut parser) = (Module::default(), Parser::default());
    for line in text.lines() {
        if let Some(layout) = line.strip_prefix("target datalayout") {
            let widths = layout.split('-').filter_map(|entry| {
                let mut numbers = entry.strip_prefix('p')?.split(':');
                Some((numbers.next()?.parse().unwrap_or(0), numbers.next()?.parse().ok()?))
            });
            parser.pointer_bits.extend(widths);
        } else if line.starts_with('%') {
            parser.structs.extend(line.split_once(" = type "));
        } else if line.starts_with('@') && !line.starts_with("@llvm.") {
            parser.rest = line;
            module.globals.extend(parser.global().ok());
        }
    }
    for definition in text.split("\ndefine ").skip(1) {
        let definition = definition.split("\n}").next().unwrap_or_default();
        parser.rest = definition.find('@').map_or("", |start| &definition[start..]);
        let name = parser.next().trim_start_matches('@');
        module.functions.insert(name, parser.function());
    }
    module
}

#[derive(Default)]
struct Parser<'t> {
    rest: &'t str,
    pointer_bits: FxHashMap<u32, u32>,
    /// The text of each named type.
    structs: FxHashMap<&'t str, &'t str>,
    names: FxHashMap<&'t str, usize>,
}

impl<'t> Parser<'t> {
    fn peek(&self) -> &'t str {
        let rest = self.rest.trim_start();
        let is_in_word = |c: char| c.is_ascii_alphanumeric() || "%@!#$._-+".contains(c);
        let mut end = rest.find(|c| !is_in_word(c)).unwrap_or(rest.len());
        if let Some(quoted) = rest[end..].strip_prefix('"') {
            end += quoted.find('"').map_or(1, |length| length + 2);
        }
        &rest[..end.max(rest.chars().next().map_or(0, char::len_utf8))]
    }

    fn next(&mut self) -> &'t str {
        let token = self.peek();
        self.rest = &self.rest.trim_start()[token.len()..];
        token
    }

    fn eat(&mut self, token: &str) -> bool {
        self.peek() == token && !self.next().is_empty()
    }

    fn unexpected<T>(&self) -> Result<T> {
        Err(format!("`{}`", self.rest.trim_start().lines().next().unwrap_or_default()))
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { self.unexpected() }
    }

    fn number<T: std::str::FromStr>(&mut self) -> Result<T> {
        let number = self.peek().parse().or_else(|_| self.unexpected())?;
        self.next();
        Ok(number)
    }

    /// Items with commas between, and then `end`.
    fn list<T>(&mut self, end: &str, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(end) {
            items.push(item(self)?);
            self.eat(",");
        }
        Ok(items)
    }

    fn name(&mut self, name: &'t str) -> usize {
        let next = self.names.len();
        *self.names.entry(name.trim_start_matches('%')).or_insert(next)
    }

    fn label(&mut self) -> usize {
        self.eat("label");
        let name = self.next();
        self.name(name)
    }

    /// Passes over flags and attributes, which change no value.
    fn skip_attributes(&mut self) {
        const KEYWORDS: &str = "void half float double ptr true false null undef poison \
                                zeroinitializer getelementptr bitcast";
        loop {
            let word = self.peek();
            let is_keyword = KEYWORDS.split(' ').chain(CASTS).any(|keyword| keyword == word);
            let is_integer = word.strip_prefix('i').is_some_and(|bits| bits.parse::<u32>().is_ok());
            if is_keyword
                || is_integer
                || word.ends_with('"')
                || !word.starts_with(|c: char| c.is_ascii_lowercase())
            {
                return;
            }
            if self.next() == "align" {
                self.next();
            } else if self.rest.starts_with('(') {
                self.rest = self.rest.split_once(')').unwrap_or_default().1;
            }
        }
    }

    fn space(&mut self) -> Result<u32> {
        if !self.eat("addrspace") {
            return Ok(0);
        }
        self.expect("(")?;
        let space = self.number()?;
        self.expect(")").map(|()| space)
    }

    fn pointer(&self, space: u32) -> Type {
        Type::Pointer { space, bits: self.pointer_bits.get(&space).copied().unwrap_or(64) }
    }

    fn ty(&mut self) -> Result<Type> {
        self.skip_attributes();
        let mut ty = match self.next() {
            "void" => Type::Void,
            "half" => Type::Float(16),
            "float" => Type::Float(32),
            "double" => Type::Float(64),
            "ptr" => self.space().map(|space| self.pointer(space))?,
            "{" => Type::Struct { fields: self.list("}", Self::ty)?.into(), is_packed: false },
            "<" if self.eat("{") => {
                let fields = self.list("}", Self::ty)?.into();
                self.expect(">").map(|()| Type::Struct { fields, is_packed: true })?
            }
            open @ ("<" | "[") => {
                let len = self.number()?;
                self.expect("x")?;
                let element = Rc::new(self.ty()?);
                self.next();
                match open {
                    _ if len > MOST_ELEMENTS || is_wide(&element) => {
                        return Err(format!("{len} elements"));
                    }
                    "<" => Type::Vector(len, element),
                    _ => Type::Array(len, element),
                }
            }
            name if name.starts_with('%') => {
                // It is out of the table meanwhile, since it may point to itself.
                let text = self.structs.remove(name).ok_or(format!("the type `{name}`"))?;
                let after = std::mem::replace(&mut self.rest, text);
                let ty = self.ty();
                self.rest = after;
                self.structs.insert(name, text);
                ty?
            }
            word => match word.strip_prefix('i').and_then(|bits| bits.parse().ok()) {
                Some(bits @ 1..=4096) => Type::Integer(bits),
                _ => return Err(format!("the type `{word}`")),
            },
        };
        // Builds on LLVM 15 and before give a pointer the type that it points to.
        while matches!(self.peek(), "*" | "addrspace") {
            ty = self.space().map(|space| self.pointer(space))?;
            self.expect("*")?;
        }
        Ok(ty)
    }

    fn operand(&mut self) -> Result<Operand<'t>> {
        let ty = self.ty()?;
        self.value(ty)
    }

    fn next_operand(&mut self) -> Result<Operand<'t>> {
        self.expect(",").and_then(|()| self.operand())
    }

    fn value(&mut self, ty: Type) -> Result<Operand<'t>> {
        self.skip_attributes();
        let filled = |pattern: u128| {
            Value::Literal(ty.leaves().iter().map(|&(_, bits)| pattern & mask(bits)).collect())
        };
        let value = match self.next() {
            "true" => filled(1),
            "false" | "null" | "zeroinitializer" => filled(0),
            "undef" | "poison" => filled(UNDEFINED),
            "<" if self.eat("{") => {
                let fields = self.list("}", Self::operand)?;
                self.expect(">").map(|()| Value::Aggregate(fields))?
            }
            "<" => Value::Aggregate(self.list(">", Self::operand)?),
            "[" => Value::Aggregate(self.list("]", Self::operand)?),
            "{" => Value::Aggregate(self.list("}", Self::operand)?),
            word if word.starts_with('%') => Value::Local(self.name(word)),
            word if word.starts_with('@') => Value::Global(&word[1..]),
            word if word.starts_with("c\"") => Value::Literal(unescaped(word)),
            word if word.starts_with(|c: char| c.is_ascii_lowercase()) => {
                self.eat("inbounds");
                self.expect("(")?;
                let expression = Box::new(self.operation(word)?);
                self.expect(")").map(|()| Value::Expression(expression))?
            }
            word => {
                let low = literal(word, &ty).ok_or(format!("the constant `{word}`"))?;
                let leaves = std::iter::once(low)
                    .chain(std::iter::repeat((low.cast_signed() >> 127).cast_unsigned()));
                Value::Literal(
                    leaves.zip(ty.leaves()).map(|(leaf, (_, bits))| leaf & mask(bits)).collect(),
                )
            }
        };
        Ok(Operand { ty, value })
    }

    fn global(&mut self) -> Result<Global<'t>> {
        let (name, mut space) = (&self.next()[1..], 0);
        while !(self.eat("global") || self.eat("constant")) {
            match self.peek() {
                "" => return self.unexpected(),
                "addrspace" => space = self.space()?,
                _ => _ = self.next(),
            }
        }
        let ty = self.ty()?;
        let has_content = !matches!(self.peek(), "" | ",");
        let content = has_content.then(|| self.value(ty.clone())).transpose()?;
        Ok(Global { name, space, ty, content })
    }

    fn parameter(&mut self) -> Result<Parameter<'t>> {
        let (ty, start) = (self.ty()?, self.rest);
        self.skip_attributes();
        let (attributes, name) = (&start[..start.len() - self.rest.len()], self.next());
        let after = self.rest;
        let by_value = attributes.split_once("byval(").map(|(_, ty)| {
            self.rest = ty;
            self.ty()
        });
        self.rest = after;
        let (number, by_value) = (self.name(name), by_value.transpose()?);
        Ok(Parameter { name: name.trim_start_matches('%'), number, ty, by_value })
    }

    fn function(&mut self) -> Result<Function<'t>> {
        self.names.clear();
        self.expect("(")?;
        let parameters = self.list(")", Self::parameter)?;
        let (mut instructions, mut starts, mut entry) = (Vec::new(), FxHashMap::default(), None);
        while let Some((_, line)) = self.rest.split_once('\n') {
            self.rest = line;
            if line.is_empty() || line.starts_with(['\n', ';']) {
                continue;
            }
            if line.starts_with(' ') {
                instructions.push(self.instruction()?);
            } else {
                let block = self.label();
                entry = entry.or(instructions.is_empty().then_some(block));
                starts.insert(block, instructions.len());
            }
        }
        // An entry without a name takes the number after those of the parameters.
        let numbered = parameters.iter().filter(|one| one.name.parse::<u32>().is_ok()).count();
        let entry = entry.or_else(|| self.names.get(&*numbered.to_string()).copied());
        let entry = entry.unwrap_or_else(|| self.name(""));
        starts.insert(entry, 0);
        Ok(Function { parameters, names: self.names.len(), instructions, starts, entry })
    }

    fn instruction(&mut self) -> Result<Instruction<'t>> {
        let mut result = None;
        if self.peek().starts_with('%') {
            result = Some(self.label());
            self.expect("=")?;
        }
        _ = self.eat("tail") || self.eat("notail");
        let keyword = self.next();
        Ok(Instruction { result, ..self.operation(keyword)? })
    }

    /// Whether a comma and another operand follow, and not the alignment or metadata.
    fn has_more(&self) -> bool {
        let after = self.rest.strip_prefix(", ");
        after.is_some_and(|after| !after.starts_with('!') && !after.starts_with("align"))
    }

    fn operands(&mut self) -> Result<Vec<Operand<'t>>> {
        let mut operands = vec![self.operand()?];
        while self.has_more() {
            operands.push(self.next_operand()?);
        }
        Ok(operands)
    }

    fn path(&mut self) -> Result<Vec<usize>> {
        let mut path = Vec::new();
        while self.has_more() && self.eat(",") {
            path.push(self.number()?);
        }
        Ok(path)
    }

    fn pair(&mut self) -> Result<Vec<Operand<'t>>> {
        let left = self.operand()?;
        self.expect(",")?;
        let right = self.value(left.ty.clone())?;
        Ok(vec![left, right])
    }

    fn operation(&mut self, keyword: &'t str) -> Result<Instruction<'t>> {
        let typed = |op, operands: Vec<Operand<'t>>| (op, operands[0].ty.clone(), operands);
        let mut promises = Vec::new();
        while matches!(self.peek(), "nuw" | "nsw" | "exact") {
            promises.push(self.next());
        }
        let (op, ty, operands) = match keyword {
            "fneg" | "freeze" => typed(Op::Elementwise(keyword), vec![self.operand()?]),
            _ if OPERATORS.contains(&keyword) => typed(Op::Elementwise(keyword), self.pair()?),
            _ if keyword == "bitcast" || CASTS.contains(&keyword) => {
                let op = if keyword == "bitcast" { Op::Bitcast } else { Op::Elementwise(keyword) };
                let operands = vec![self.operand()?];
                self.expect("to")?;
                (op, self.ty()?, operands)
            }
            "icmp" | "fcmp" => {
                const FLAGS: [&str; 8] =
                    ["fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"];
                while FLAGS.iter().any(|flag| self.eat(flag)) {}
                (Op::Elementwise(self.next()), Type::Integer(1), self.pair()?)
            }
            "select" => typed(Op::Select, self.operands()?),
            "extractelement" => typed(Op::ExtractElement, self.operands()?),
            "insertelement" => typed(Op::InsertElement, self.operands()?),
            "shufflevector" => typed(Op::Shuffle, self.operands()?),
            "extractvalue" => {
                let operands = vec![self.operand()?];
                typed(Op::ExtractValue(self.path()?), operands)
            }
            "insertvalue" => {
                let operands = vec![self.operand()?, self.next_operand()?];
                typed(Op::InsertValue(self.path()?), operands)
            }
            "getelementptr" | "load" => {
                let (op, ty) =
                    (if keyword == "load" { Op::Load } else { Op::ElementPointer }, self.ty()?);
                self.expect(",")?;
                (op, ty, self.operands()?)
            }
            "alloca" => {
                let ty = self.ty()?;
                (
                    Op::Alloca,
                    ty,
                    Vec::from_iter(self.has_more().then(|| self.next_operand()).transpose()?),
                )
            }
            "store" => typed(Op::Store, self.operands()?),
            "call" => {
                let ty = self.ty()?;
                let name = self.next().strip_prefix('@').ok_or("an indirect call")?;
                self.expect("(")?;
                match name.starts_with("llvm.dbg.") || name.starts_with("llvm.experimental.noalias")
                {
                    true => (Op::Call("llvm.assume"), ty, Vec::new()),
                    false => (Op::Call(name), ty, self.list(")", Self::operand)?),
                }
            }
            "phi" => self.phi()?,
            "br" | "switch" => self.branch()?,
            "ret" if self.eat("void") => (Op::Return, Type::Void, Vec::new()),
            "ret" => typed(Op::Return, self.operands()?),
            "unreachable" => (Op::Unreachable, Type::Void, Vec::new()),
            _ => return Err(format!("the instruction `{keyword}`")),
        };
        Ok(Instruction { result: None, op, ty, operands, promises })
    }

    fn phi(&mut self) -> Result<(Op<'t>, Type, Vec<Operand<'t>>)> {
        let (ty, mut blocks, mut operands) = (self.ty()?, Vec::new(), Vec::new());
        while operands.is_empty() || self.has_more() && self.eat(",") {
            self.expect("[")?;
            operands.push(self.value(ty.clone())?);
            self.expect(",")?;
            blocks.push(self.label());
            self.expect("]")?;
        }
        Ok((Op::Phi(blocks), ty, operands))
    }

    /// A conditional branch becomes a switch with the one case `false`.
    fn branch(&mut self) -> Result<(Op<'t>, Type, Vec<Operand<'t>>)> {
        if self.peek() == "label" {
            return Ok((Op::Branch(vec![self.label()]), Type::Void, Vec::new()));
        }
        let mut operands = vec![self.operand()?];
        self.expect(",")?;
        let mut targets = vec![self.label()];
        if self.eat(",") {
            operands.push(Operand { ty: Type::Integer(1), value: Value::Literal(vec![0]) });
            targets.push(self.label());
        } else {
            self.expect("[")?;
            while !self.eat("]") {
                operands.push(self.operand()?);
                self.expect(",")?;
                targets.push(self.label());
            }
        }
        Ok((Op::Branch(targets), Type::Void, operands))
    }
}

/// A `half` is written as its own bits, and any other float as those of a `double`, or in decimal.
fn literal(word: &str, ty: &Type) -> Option<u128> {
    let Type::Float(bits) = *ty else { return word.parse().ok().map(i128::cast_unsigned) };
    if let Some(digits) = word.strip_prefix("0xH") {
        return u128::from_str_radix(digits, 16).ok();
    }
    let double = match word.strip_prefix("0x") {
        Some(digits) => f64::from_bits(u64::from_str_radix(digits, 16).ok()?),
        None => word.parse().ok()?,
    };
    Some(from_double(double, bits))
}

/// The bytes of `c"..."`.
fn unescaped(word: &str) -> Vec<u128> {
    let (mut rest, mut bytes) =
        (word[2..].strip_suffix('"').unwrap_or_default().as_bytes(), Vec::new());
    while let Some((&first, after)) = rest.split_first() {
        let digits = after.get(..2).and_then(|digits| str::from_utf8(digits).ok());
        let (byte, length) = match digits.and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            _ if first != b'\\' => (first, 1),
            Some(byte) => (byte, 3),
            None => (first, 2),
        };
        bytes.push(byte.into());
        rest = rest.get(length..).unwrap_or_default();
    }
    bytes
}
