#include "parsers/jfr/stacks.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "base/text.h"
#include "parsers/common/places.h"

namespace fg::jfr {
namespace {

/// A class that the JVM makes up has a number or an address, which differs in every run:
/// "App$$Lambda$14+0x0000000800c01000/1406718218".
std::string_view WithoutSerialNumber(std::string_view name) {
  constexpr std::string_view kLambda = "$$Lambda";
  if (const std::size_t at = name.find(kLambda); at != std::string_view::npos) {
    return name.substr(0, at + kLambda.size());
  }
  for (std::size_t at = 1; at + 1 < name.size(); ++at) {
    if (Contains("+/.", name.substr(at, 1)) && IsDigit(name[at + 1])) return name.substr(0, at);
  }
  return name;
}

std::string DottedName(std::string_view name) {
  std::string dotted(WithoutSerialNumber(name));
  std::ranges::replace(dotted, '/', '.');
  return dotted;
}

/// Takes one type from a descriptor such as "I[Ljava/lang/String;".
std::string TakeJavaType(std::string_view& descriptor) {
  constexpr std::string_view kLetters = "ZBCSIJFD";
  constexpr std::array kPrimitives = {"boolean", "byte", "char",  "short",
                                      "int",     "long", "float", "double"};
  std::string brackets;
  while (ConsumePrefix(descriptor, "[")) brackets += "[]";
  if (descriptor.empty()) return brackets;
  const std::size_t primitive = kLetters.find(descriptor.front());
  descriptor.remove_prefix(1);
  if (primitive != std::string_view::npos) return kPrimitives.at(primitive) + brackets;
  return DottedName(TakeUntil(descriptor, ';')) + brackets;
}

/// As `jfr print` has them, without packages: "int, String[]".
std::string ArgumentsOf(std::string_view descriptor) {
  std::vector<std::string> arguments;
  ConsumePrefix(descriptor, "(");
  for (std::string_view rest = TakeUntil(descriptor, ')'); !rest.empty();) {
    const std::string type = TakeJavaType(rest);
    arguments.push_back(type.substr(type.rfind('.') + 1));
  }
  return Join(arguments, ", ");
}

/// A recording names no files, but the language says where a class belongs.
std::string SourceOf(std::string_view type) {
  std::string path(type.substr(0, type.find('$')));
  std::ranges::replace(path, '.', '/');
  return Basename(path).empty() ? "" : path + ".java";
}

}  // namespace

std::string NameOfClass(const Value& type) {
  const std::string name = type["name"].Text();
  std::string_view descriptor = name;
  return name.starts_with('[') ? TakeJavaType(descriptor) : DottedName(name);
}

StackTraces::Code StackTraces::CodeOf(const Value& frame_type) {
  const auto [entry, added] = codes_.try_emplace(frame_type.identity(), Code::kJava);
  if (!added) return entry->second;
  const std::string name = frame_type.Text();
  if (name == "Inlined") entry->second = Code::kInlinedJava;
  if (name == "Native" || name == "C++") entry->second = Code::kNative;
  if (name == "Kernel") entry->second = Code::kKernel;
  return entry->second;
}

FunctionId StackTraces::AddMethod(const Value& method, Code code) {
  const std::string name = method["name"].Text();
  const std::string descriptor = method["descriptor"].Text();
  const std::string owner = method["type"]["name"].Text();
  if (code == Code::kKernel) return out_.AddFunction({.name = name, .origin = ModuleKind::kKernel});
  // To the JDK a native frame is a method of Java's. async-profiler means a C function, to which it
  // gives its library for a class, and a descriptor that no method can have.
  if (owner.empty() || (code == Code::kNative && (descriptor.empty() || descriptor == "()L;"))) {
    return out_.AddFunction(name, out_.AddModule(owner));
  }
  const std::string type = DottedName(owner);
  return out_.AddFunction(
      {.name = name.empty() ? type : fmt::format("{}.{}({})", type, name, ArgumentsOf(descriptor)),
       .file = out_.AddFile(SourceOf(type)),
       .language = Language::kJava});
}

FrameId StackTraces::AddFrame(const Value& recorded) {
  const Value method = recorded["method"];
  const Code code = CodeOf(recorded["type"]);
  auto known = methods_.find(method.identity());
  if (known == methods_.end()) {
    known = methods_.emplace(method.identity(), AddMethod(method, code)).first;
  }
  Frame frame{.function = known->second, .inlined = code == Code::kInlinedJava};
  const std::int64_t line = detail_.lines ? recorded["lineNumber"].Integer() : 0;
  if (line > 0 && line <= UINT32_MAX) {
    frame.file = out_.profile().functions[frame.function].file;
    frame.line = static_cast<std::uint32_t>(line);
  }
  return out_.AddFrame(frame);
}

StackTraces::Trace StackTraces::Add(const Value& trace) {
  if (!trace) return {};
  if (const auto known = traces_.find(trace.identity()); known != traces_.end()) {
    return known->second;
  }
  frames_.clear();
  trace.ForEach("frames", [this](const Value& frame) { PushFrame(frames_, AddFrame(frame)); });
  const Trace added{TakeLeafFirstStack(frames_, out_), trace["truncated"].Integer() != 0};
  traces_.emplace(trace.identity(), added);
  return added;
}

}  // namespace fg::jfr
