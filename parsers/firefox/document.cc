#include "parsers/firefox/document.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "model/viewer_fields.h"
#include "parsers/common/numbers.h"
#include "parsers/json/stream.h"

namespace fg::firefox {
namespace {

constexpr char kCellEnd = ',';
constexpr std::size_t kMostRowCells = 16;

void AppendCell(std::string_view text, std::string& cells) {
  cells += text.find(kCellEnd) == std::string_view::npos ? text : "?";
  cells += kCellEnd;
}

std::int64_t ParseCell(std::string_view text, int decimals) {
  if (text == "null") return Numbers::kNull;
  if (text == "true" || text == "false") return text == "true" ? 1 : 0;
  if (const auto value = ParseDecimal(text, decimals)) return *value;
  return ParseFixed(text, decimals).value_or(Numbers::kBad);
}

/// A child of Firefox's fork server records no name for its program, but its parent does.
void NameLibsAfterTheirTwins(Document& document) {
  std::map<std::string_view, const Lib*> named;
  for (ProcessPart& process : document) {
    for (Lib& lib : process.libs) {
      if (lib.breakpad_id.empty()) continue;
      if (!lib.path.empty()) named.emplace(lib.breakpad_id, &lib);
      const auto twin = named.find(lib.breakpad_id);
      if (lib.path.empty() && twin != named.end()) lib.path = twin->second->path;
    }
  }
}

}  // namespace

std::string_view CellTable::CellsOf(std::string_view name) const {
  if (const auto found = named_.find(name); found != named_.end()) return found->second;
  const auto found = schema_.find(name);
  if (found == schema_.end() || found->second >= numbered_.size()) return {};
  return numbered_[found->second];
}

Numbers CellTable::Column(std::string_view name, int decimals) const {
  std::string_view text = CellsOf(name);
  std::vector<std::int64_t> cells;
  cells.reserve(std::ranges::count(text, kCellEnd));
  while (!text.empty()) cells.push_back(ParseCell(TakeUntil(text, kCellEnd), decimals));
  return Numbers(std::move(cells));
}

int CellTable::Decimals(std::string_view name, int most) const {
  int decimals = 0;
  std::string_view text = CellsOf(name);
  if (text.find_first_of(".eE") == std::string_view::npos) return 0;
  while (!text.empty() && decimals < most) {
    const double value = ParseDouble(TakeUntil(text, kCellEnd)).value_or(0);
    decimals = std::max(decimals, DecimalsOf(value, most));
  }
  return decimals;
}

std::vector<std::string_view> CellTable::ColumnNames() const {
  std::vector<std::string_view> names;
  names.reserve(named_.size() + schema_.size());
  for (const auto& [name, cells] : named_) names.emplace_back(name);
  for (const auto& [name, number] : schema_) names.emplace_back(name);
  return names;
}

const CellTable& Part::table(std::string_view name) const {
  static const CellTable kAbsent;
  const auto found = tables.find(name);
  return found == tables.end() ? kAbsent : found->second;
}

std::string_view Part::field(std::string_view name) const {
  const auto found = fields.find(name);
  return found == fields.end() ? std::string_view() : found->second;
}

class DocumentReader {
 public:
  /// JSON inside a string, as Gecko wrote libraries before version 4, and children before 5.
  struct Embedded {
    std::string json;
    ProcessPart* owner_of_libs = nullptr;  ///< Null for a child.
  };

  DocumentReader(Input& input, Document& document, std::deque<Embedded>& embedded)
      : json_(input),
        document_(document),
        embedded_(embedded),
        own_(json_, [this]() -> std::unique_ptr<OwnFields>& { return thread_->own; }) {
    ScopeTable(tables_, table_);
    ScopeTable(backtraces_, backtrace_table_);
    ScopePayloads();
    ScopeParts();
    ScopeProcesses();
  }

  void ReadProcess() { json_.Read(process_); }
  void ReadLibs(ProcessPart& owner) {
    part_ = &owner;
    json_.Read(libs_);
  }

 private:
  struct TableScopes {
    JsonScope table, column, schema, data, row, nested;
    std::string* cells = nullptr;  ///< Of the named column that is being read.
    std::size_t row_cells = 0;
  };

  static void AddToRow(std::string_view text, TableScopes& scopes, CellTable& table) {
    const std::size_t column = scopes.row_cells++;
    if (column >= kMostRowCells) return;
    if (column == table.numbered_.size()) {
      std::string& cells = table.numbered_.emplace_back();
      for (std::size_t row = 0; row < table.rows_; ++row) AppendCell("null", cells);
    }
    AppendCell(text, table.numbered_[column]);
  }

  /// `table` points to the one that is being read.
  static void ScopeTable(TableScopes& scopes, CellTable*& table) {
    using Text = std::string_view;
    scopes.table.children = {
        {"schema", &scopes.schema}, {"data", &scopes.data}, {JsonScope::kAny, &scopes.column}};
    scopes.table.on_value = [&](Text key, Text text) { table->fields[std::string(key)] = text; };
    scopes.column.on_open = [&](Text key) { scopes.cells = &table->named_[std::string(key)]; };
    scopes.column.on_value = [&](Text, Text text) { AppendCell(text, *scopes.cells); };
    scopes.column.children = {{JsonScope::kAny, &scopes.nested}};
    scopes.nested.on_open = [&](Text) { AppendCell("?", *scopes.cells); };
    scopes.schema.on_value = [&](Text key, Text text) {
      table->schema_[std::string(key)] = ParseFixed(text, 0).value_or(kMostRowCells);
    };
    scopes.data.children = {{JsonScope::kAny, &scopes.row}};
    scopes.data.on_value = [&](Text, Text) {
      scopes.row.on_open({});
      scopes.row.on_close();
    };
    scopes.row.on_open = [&](Text) { scopes.row_cells = 0; };
    scopes.row.on_value = [&](Text, Text text) { AddToRow(text, scopes, *table); };
    scopes.row.on_close = [&] {
      // Gecko leaves out the nulls at the end of a row.
      while (scopes.row_cells < table->numbered_.size()) AddToRow("null", scopes, *table);
      ++table->rows_;
    };
  }

  /// In Gecko a payload is a cell of a row. In the processed format it takes the row's place.
  void ScopePayloads() {
    backtraces_.table.on_open = [this](auto) { backtrace_ = {}; };
    backtrace_thread_.children = {{"samples", &backtraces_.table}};
    payload_scope_.children = {{"stack", &backtrace_thread_}};
    payload_scope_.on_open = [this](auto) { AddToRow("?", tables_, *table_); };
    payload_scope_.on_value = [this](auto key, auto text) { ReadPayloadField(key, text); };
    tables_.row.children = {{JsonScope::kAny, &payload_scope_}};
    tables_.row.on_value = [this](std::string_view key, std::string_view text) {
      key.empty() ? AddToRow(text, tables_, *table_) : ReadPayloadField(key, text);
    };
    tables_.row.on_close = [this, close_row = tables_.row.on_close] {
      if (payload_.type != Payload::Type::kOther && thread_ != nullptr) {
        payload_.marker = static_cast<std::int64_t>(table_->rows_);
        const Numbers stacks = backtrace_.Column("stack");
        if (!stacks.empty()) payload_.stack = stacks[0];
        thread_->payloads.push_back(std::move(payload_));
      }
      payload_ = {};
      if (backtrace_.rows_ > 0) backtrace_ = {};
      close_row();
    };
  }

  void ReadPayloadField(std::string_view key, std::string_view text) {
    if (key == "type") {
      if (text == "Native allocation") payload_.type = Payload::Type::kNativeAllocation;
      if (text == "JS allocation") payload_.type = Payload::Type::kJsAllocation;
      if (text == "UserTiming") payload_.type = Payload::Type::kUserTiming;
    }
    if (key == "size") payload_.size = ParseCell(text, 0);
    if (key == "memoryAddress") payload_.address = ParseCell(text, 0);
    if (key == "name") payload_.name = text;
  }

  void ScopeParts() {
    tables_.table.on_open = [this](std::string_view key) {
      table_ = &part_->tables[std::string(key)];
      table_->position = json_.ErrorHere("").position();
    };
    strings_.on_value = [this](auto, auto text) { part_->strings.emplace_back(text); };
    libs_.children = {{JsonScope::kAny, &lib_}};
    lib_.on_open = [this](auto) { part_->libs.emplace_back(); };
    lib_.on_value = [this](auto key, auto text) { ReadLibField(key, text); };
    shared_.children = {{"stringArray", &strings_}, {"stringTable", &strings_}, {"libs", &libs_}};
    for (const char* name : {"samples", "markers", "nativeAllocations", "jsAllocations",
                             "stackTable", "frameTable", "funcTable", "resourceTable", "sources"}) {
      shared_.children.emplace_back(name, &tables_.table);
    }
    thread_scope_.children = shared_.children;
    thread_scope_.children.emplace_back(kViewerFieldsKey, &own_.scope());
    thread_scope_.on_open = [this](auto) {
      part_ = thread_ = &open_.back()->threads.emplace_back();
    };
    thread_scope_.on_value = [this](std::string_view key, std::string_view text) {
      part_->fields[std::string(key)] = text;
    };
    thread_scope_.on_close = [this] {
      if (thread_->tables.empty()) open_.back()->threads.pop_back();
      thread_ = nullptr;
      part_ = open_.back();
    };
  }

  void ReadLibField(std::string_view key, std::string_view text) {
    Lib& lib = part_->libs.back();
    if (key == "name") lib.name = text;
    if (key == "path") lib.path = text;
    if (key == "codeId") lib.code_id = ToLower(text);
    if (key == "breakpadId") lib.breakpad_id = ToLower(text);
    if (key == "start") lib.start = ParseCell(text, 0);
    if (key == "end") lib.end = ParseCell(text, 0);
    if (key == "offset") lib.offset = ParseCell(text, 0);
  }

  void ScopeProcesses() {
    threads_.children = {{JsonScope::kAny, &thread_scope_}};
    threads_.on_value = [this](auto, std::string_view text) {
      if (text.starts_with('{')) embedded_.push_back({std::string(text)});
    };
    meta_.children = {{"categories", &categories_}, {"sampleUnits", &units_}};
    units_.on_value = thread_scope_.on_value;
    meta_.on_value = thread_scope_.on_value;
    categories_.children = {{JsonScope::kAny, &category_}};
    category_.on_open = [this](auto) { open_.back()->categories.emplace_back(); };
    category_.on_value = [this](std::string_view key, std::string_view text) {
      if (key == "name") open_.back()->categories.back() = text;
    };
    processes_.children = {{JsonScope::kAny, &process_}};
    process_.children = {{"meta", &meta_},
                         {"libs", &libs_},
                         {"shared", &shared_},
                         {"threads", &threads_},
                         {"processes", &processes_}};
    process_.on_open = [this](auto) { part_ = open_.emplace_back(&document_.emplace_back()); };
    process_.on_value = [this](std::string_view key, std::string_view text) {
      if (key == "libs") embedded_.push_back({std::string(text), open_.back()});
      if (key == "libs" || key == "format") part_->fields[std::string(key)] = text.substr(0, 64);
    };
    process_.on_close = [this] {
      const ProcessPart* closed = open_.back();
      open_.pop_back();
      if (open_.empty()) return;
      const bool is_empty = closed->threads.empty() && closed->fields.empty();
      if (is_empty && closed == &document_.back()) document_.pop_back();
      part_ = open_.back();
    };
  }

  JsonStream json_;
  Document& document_;
  std::deque<Embedded>& embedded_;

  // What is being read.
  std::vector<ProcessPart*> open_;
  Part* part_ = nullptr;
  ThreadPart* thread_ = nullptr;
  CellTable* table_ = nullptr;
  Payload payload_;
  CellTable backtrace_;
  CellTable* backtrace_table_ = &backtrace_;

  TableScopes tables_, backtraces_;
  JsonScope payload_scope_, backtrace_thread_, strings_, libs_, lib_, shared_, thread_scope_;
  JsonScope threads_, meta_, units_, categories_, category_, processes_, process_;
  OwnFieldsReader own_;
};

Document ReadDocument(Input& input) {
  Document document;
  std::deque<DocumentReader::Embedded> embedded;
  DocumentReader(input, document, embedded).ReadProcess();
  for (; !embedded.empty(); embedded.pop_front()) {
    Input inner = Input::FromBytes(std::move(embedded.front().json),
                                   fmt::format("{} (JSON in a string)", input.name()));
    DocumentReader reader(inner, document, embedded);
    ProcessPart* const owner = embedded.front().owner_of_libs;
    owner != nullptr ? reader.ReadLibs(*owner) : reader.ReadProcess();
  }
  if (document.empty()) document.emplace_back();
  NameLibsAfterTheirTwins(document);
  return document;
}

}  // namespace fg::firefox
