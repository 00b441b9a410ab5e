//! The YAML of `.ze_info`, to and from [`KernelInfo`].
//!
//! The structs mirror the file. Keys that they lack do not change how a kernel is launched.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::description::Obstacle;
use super::{SHARED_CODE, UnsupportedKernel, ZebinError};
use crate::{
    ArgumentInfo, ArgumentKind, Binding, GRF_BYTES, Generation, KernelInfo, PayloadContent,
    PayloadField, SimdWidth,
};

/// The version that is written. Any with the same major number is read.
pub(super) const VERSION: &str = "1.20";

/// A kernel takes a few hundred nodes of YAML.
const MAX_NODES: usize = 1 << 22;
/// Far more than the registers hold, yet harmless for a driver to allocate.
const MAX_ARGUMENT_BYTES: u32 = 1 << 20;

/// Stands for an empty list of qualifiers.
const NONE: &str = "NONE";

/// The payload fields that belong to no argument.
const IMPLICIT_FIELDS: [(&str, PayloadContent); 8] = [
    ("global_id_offset", PayloadContent::GlobalOffset),
    ("global_size", PayloadContent::GlobalSize),
    ("local_size", PayloadContent::LocalSize),
    ("enqueued_local_size", PayloadContent::EnqueuedLocalSize),
    ("group_count", PayloadContent::GroupCount),
    ("work_dimensions", PayloadContent::WorkDimensions),
    ("private_base_stateless", PayloadContent::PrivateBase),
    ("printf_buffer", PayloadContent::PrintfBuffer),
];

const ADDRESS_QUALIFIERS: [(&str, ArgumentKind); 4] = [
    ("__private", ArgumentKind::Value),
    ("__global", ArgumentKind::GlobalBuffer),
    ("__constant", ArgumentKind::ConstantBuffer),
    ("__local", ArgumentKind::Local),
];

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Deserialize, Serialize)]
struct Document {
    version: String,
    #[serde(default)]
    kernels: Vec<KernelEntry>,
    #[serde(default)]
    kernels_misc_info: Vec<Signature>,
}

#[derive(Deserialize, Serialize)]
struct KernelEntry {
    name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    user_attributes: Attributes,
    execution_env: Environment,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    payload_arguments: Vec<PayloadEntry>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    per_thread_payload_arguments: Vec<PayloadEntry>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    binding_table_indices: Vec<BindingEntry>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    per_thread_memory_buffers: Vec<MemoryEntry>,
}

#[derive(Default, PartialEq, Deserialize, Serialize)]
struct Attributes {
    #[serde(skip_serializing_if = "Option::is_none")]
    vec_type_hint: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    work_group_size_hint: Option<[u32; 3]>,
}

#[derive(Deserialize, Serialize)]
struct Environment {
    #[serde(default, skip_serializing_if = "is_default")]
    barrier_count: u32,
    grf_count: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    required_work_group_size: Option<[u32; 3]>,
    simd_size: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    slm_size: u32,
}

#[derive(Default, Deserialize, Serialize)]
struct PayloadEntry {
    arg_type: String,
    offset: u32,
    size: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    arg_index: Option<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    addrmode: String,
    #[serde(default, skip_serializing_if = "is_default")]
    addrspace: String,
    #[serde(default, skip_serializing_if = "is_default")]
    access_type: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    slm_alignment: Option<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    source_offset: u32,
}

#[derive(Deserialize, Serialize)]
struct BindingEntry {
    bti_value: u8,
    arg_index: u32,
}

#[derive(Deserialize, Serialize)]
struct MemoryEntry {
    #[serde(rename = "type")]
    kind: String,
    usage: String,
    size: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    is_simt_thread: bool,
}

#[derive(Deserialize, Serialize)]
struct Signature {
    name: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    args_info: Vec<ArgumentEntry>,
}

#[derive(Deserialize, Serialize)]
struct ArgumentEntry {
    index: usize,
    #[serde(default)]
    name: String,
    address_qualifier: String,
    #[serde(default)]
    access_qualifier: String,
    /// The type and its size, as in `int*;8`.
    type_name: String,
    #[serde(default)]
    type_qualifiers: String,
}

fn invalid(kernel: &str, problem: String) -> Obstacle {
    ZebinError::Metadata(format!("`{kernel}` {problem}")).into()
}

/// Describes each kernel, or says what it needs that cannot be described. Code is left empty.
pub(super) fn read(yaml: &[u8]) -> Result<Vec<Result<KernelInfo, UnsupportedKernel>>, ZebinError> {
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! { max_nodes: MAX_NODES, max_events: 2 * MAX_NODES },
    };
    let document: Document = serde_saphyr::from_slice_with_options(yaml, options)
        .map_err(|error| ZebinError::Metadata(error.without_snippet().to_string()))?;
    if document.version.split('.').next() != VERSION.split('.').next() {
        return Err(ZebinError::Unsupported(format!(".ze_info version {}", document.version)));
    }
    let mut names = HashSet::new();
    if let Some(entry) = document.kernels.iter().find(|entry| !names.insert(&entry.name)) {
        return Err(ZebinError::Metadata(format!("`{}` is listed twice", entry.name)));
    }
    let describe = |entry: &KernelEntry| {
        let name = entry.name.clone();
        let signature = document.kernels_misc_info.iter().find(|signature| signature.name == name);
        match entry.describe(signature.map_or(&[], |signature| &signature.args_info)) {
            Ok(info) => Ok(Ok(info)),
            Err(Obstacle::Needs(needs)) => {
                Ok(Err(UnsupportedKernel { name, needs, code: Vec::new() }))
            }
            Err(Obstacle::Damage(error)) => Err(error),
        }
    };
    document.kernels.iter().filter(|entry| entry.name != SHARED_CODE).map(describe).collect()
}

impl KernelEntry {
    fn describe(&self, arguments: &[ArgumentEntry]) -> Result<KernelInfo, Obstacle> {
        let environment = &self.execution_env;
        let simd = SimdWidth::from_lanes(environment.simd_size)
            .ok_or_else(|| Obstacle::Needs(format!("SIMD{}", environment.simd_size)))?;
        let mut info = KernelInfo::new(&self.name, simd);
        info.local_bytes = environment.slm_size;
        info.uses_barrier = environment.barrier_count > 0;
        info.required_group_size = environment.required_work_group_size;
        info.group_size_hint = self.user_attributes.work_group_size_hint;
        info.vector_type_hint = self.user_attributes.vec_type_hint.clone();

        for entry in &self.per_thread_payload_arguments {
            if entry.arg_type != "local_id" || entry.size != local_id_bytes(simd) {
                let PayloadEntry { size, arg_type, .. } = entry;
                return Err(Obstacle::Needs(format!("{size} bytes a thread of `{arg_type}`")));
            }
            info.has_local_ids = true;
        }
        for entry in &self.payload_arguments {
            let field = |content| PayloadField { offset: entry.offset, bytes: entry.size, content };
            info.payload.extend(entry.content(&self.name)?.map(field));
        }
        info.check_payload_fits()?;
        for (position, entry) in arguments.iter().enumerate() {
            let malformed = || invalid(&self.name, format!("has a malformed argument {position}"));
            info.arguments.push(entry.describe(position).ok_or_else(malformed)?);
        }
        for &BindingEntry { bti_value: index, arg_index: argument } in &self.binding_table_indices {
            info.bindings.push(Binding { index, argument });
        }
        if let Some(argument) = info.unlisted_argument() {
            let problem = format!("uses argument {argument} but does not list it");
            return Err(invalid(&self.name, problem));
        }

        for entry in &self.per_thread_memory_buffers {
            let total = match entry.kind.as_str() {
                "scratch" => &mut info.scratch_bytes,
                "global" => &mut info.stateless_private_bytes,
                other => return Err(Obstacle::Needs(format!("per-thread `{other}` memory"))),
            };
            let bytes = entry.size.checked_mul(if entry.is_simt_thread { simd.lanes() } else { 1 });
            *total = bytes
                .and_then(|bytes| total.checked_add(bytes))
                .ok_or_else(|| Obstacle::Needs("4 GiB of memory for each thread".into()))?;
        }
        Ok(info)
    }
}

fn local_id_bytes(simd: SimdWidth) -> u32 {
    3 * simd.lanes().div_ceil(16) * GRF_BYTES
}

impl PayloadEntry {
    /// What the field holds, or `None` for a buffer that is only bound.
    fn content(&self, kernel: &str) -> Result<Option<PayloadContent>, Obstacle> {
        if let Some(&(_, content)) = IMPLICIT_FIELDS.iter().find(|(name, _)| *name == self.arg_type)
        {
            return Ok(Some(content));
        }
        if matches!(self.addrspace.as_str(), "image" | "sampler") {
            return Err(Obstacle::Needs("an image or a sampler".into()));
        }
        Ok(Some(match (self.arg_type.as_str(), self.addrmode.as_str(), self.arg_index) {
            ("arg_bypointer", "stateful", Some(_)) => return Ok(None),
            ("arg_bypointer", "stateless", Some(argument))
            | ("buffer_address", _, Some(argument)) => PayloadContent::BufferAddress { argument },
            ("arg_bypointer", "slm", Some(argument)) => match self.slm_alignment.unwrap_or(16) {
                alignment if alignment.is_power_of_two() => {
                    PayloadContent::LocalOffset { argument, alignment }
                }
                other => return Err(invalid(kernel, format!("has an alignment of {other}"))),
            },
            ("buffer_offset", _, Some(argument)) => PayloadContent::BufferOffset { argument },
            ("arg_byvalue", _, Some(argument)) => {
                PayloadContent::Value { argument, source_offset: self.source_offset }
            }
            (other, ..) => return Err(Obstacle::Needs(format!("the payload argument `{other}`"))),
        }))
    }
}

impl ArgumentEntry {
    fn describe(&self, position: usize) -> Option<ArgumentInfo> {
        argument(&self.name, &self.address_qualifier, &self.type_name, &self.type_qualifiers)
            .filter(|_| self.index == position)
    }
}

/// An argument from the strings by which both containers describe it.
pub(super) fn argument(
    name: &str,
    address_qualifier: &str,
    type_and_size: &str,
    qualifiers: &str,
) -> Option<ArgumentInfo> {
    let &(_, kind) = ADDRESS_QUALIFIERS.iter().find(|(name, _)| *name == address_qualifier)?;
    let (type_name, bytes) = type_and_size.rsplit_once(';')?;
    let bytes = bytes.parse().ok().filter(|&bytes| bytes <= MAX_ARGUMENT_BYTES)?;
    let qualifiers = qualifiers.split_whitespace().filter(|&word| word != NONE);
    Some(ArgumentInfo {
        qualifiers: qualifiers.map(String::from).collect(),
        ..ArgumentInfo::new(name.into(), kind, type_name.into(), bytes)
    })
}

/// The YAML that [`read`] turns back into `kernels`.
pub(super) fn write(kernels: &[&KernelInfo]) -> Result<String, ZebinError> {
    use PayloadContent::{ConstantData, GlobalData, Literal};
    let is_legacy =
        |field: &PayloadField| matches!(field.content, ConstantData | GlobalData | Literal(_));
    if kernels
        .iter()
        .any(|info| info.payload.iter().any(is_legacy) || !info.printf_strings.is_empty())
    {
        return Err(ZebinError::Unsupported("the legacy way to reach program-scope data".into()));
    }
    let document = Document {
        version: VERSION.into(),
        kernels: kernels.iter().map(|info| KernelEntry::new(info)).collect(),
        kernels_misc_info: kernels.iter().map(|info| Signature::new(info)).collect(),
    };
    let yaml = serde_saphyr::to_string(&document)
        .map_err(|error| ZebinError::Metadata(error.to_string()))?;
    Ok(format!("---\n{yaml}...\n"))
}

impl KernelEntry {
    fn new(info: &KernelInfo) -> Self {
        let fields = info.payload.iter().map(|field| PayloadEntry {
            offset: field.offset,
            size: field.bytes,
            ..PayloadEntry::holding(field.content, info)
        });
        let bound = info.bindings.iter();
        let bound = bound.map(|binding| PayloadEntry::pointer(binding.argument, "stateful", info));
        let local_ids = info.has_local_ids.then(|| PayloadEntry {
            size: local_id_bytes(info.simd),
            ..PayloadEntry::new("local_id", None)
        });
        let memory = |kind: &str, usage: &str, size| {
            let (kind, usage) = (kind.into(), usage.into());
            (size > 0).then_some(MemoryEntry { kind, usage, size, is_simt_thread: false })
        };
        let scratch = memory("scratch", "single_space", info.scratch_bytes);
        let private = memory("global", "private_space", info.stateless_private_bytes);
        Self {
            name: info.name.clone(),
            user_attributes: Attributes {
                vec_type_hint: info.vector_type_hint.clone(),
                work_group_size_hint: info.group_size_hint,
            },
            execution_env: Environment {
                barrier_count: info.uses_barrier.into(),
                grf_count: Generation::Gen9.grf_count(),
                required_work_group_size: info.required_group_size,
                simd_size: info.simd.lanes(),
                slm_size: info.local_bytes,
            },
            payload_arguments: bound.chain(fields).collect(),
            per_thread_payload_arguments: local_ids.into_iter().collect(),
            binding_table_indices: (info.bindings.iter())
                .map(|binding| BindingEntry {
                    bti_value: binding.index,
                    arg_index: binding.argument,
                })
                .collect(),
            per_thread_memory_buffers: scratch.into_iter().chain(private).collect(),
        }
    }
}

impl PayloadEntry {
    fn new(arg_type: &str, arg_index: Option<u32>) -> Self {
        Self { arg_type: arg_type.into(), arg_index, ..Self::default() }
    }

    fn pointer(argument: u32, addrmode: &str, info: &KernelInfo) -> Self {
        let (addrspace, access_type) = match info.arguments.get(argument as usize).map(|a| a.kind) {
            Some(ArgumentKind::ConstantBuffer) => ("constant", "readonly"),
            Some(ArgumentKind::Local) => ("local", "readwrite"),
            _ => ("global", "readwrite"),
        };
        Self {
            addrmode: addrmode.into(),
            addrspace: addrspace.into(),
            access_type: access_type.into(),
            ..Self::new("arg_bypointer", Some(argument))
        }
    }

    fn holding(content: PayloadContent, info: &KernelInfo) -> Self {
        match content {
            PayloadContent::Value { argument, source_offset } => {
                Self { source_offset, ..Self::new("arg_byvalue", Some(argument)) }
            }
            PayloadContent::BufferAddress { argument } => {
                Self::pointer(argument, "stateless", info)
            }
            PayloadContent::BufferOffset { argument } => Self::new("buffer_offset", Some(argument)),
            PayloadContent::LocalOffset { argument, alignment } => {
                Self { slm_alignment: Some(alignment), ..Self::pointer(argument, "slm", info) }
            }
            implicit => Self::new(name_in(&IMPLICIT_FIELDS, implicit), None),
        }
    }
}

impl Signature {
    fn new(info: &KernelInfo) -> Self {
        let entry = |(index, argument): (usize, &ArgumentInfo)| ArgumentEntry {
            index,
            name: argument.name.clone(),
            address_qualifier: name_in(&ADDRESS_QUALIFIERS, argument.kind).into(),
            access_qualifier: NONE.into(),
            type_name: format!("{};{}", argument.type_name, argument.bytes),
            type_qualifiers: match &argument.qualifiers[..] {
                [] => NONE.into(),
                words => words.join(" "),
            },
        };
        Self {
            name: info.name.clone(),
            args_info: info.arguments.iter().enumerate().map(entry).collect(),
        }
    }
}

fn name_in<T: PartialEq>(table: &[(&'static str, T)], value: T) -> &'static str {
    table.iter().find(|(_, known)| *known == value).expect("the table names every such value").0
}
