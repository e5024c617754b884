#include <algorithm>
#include <array>

#include "base/error.h"
#include "iceberg/spec/avro.h"
#include "iceberg/spec/json.h"

namespace mwhist::iceberg::avro {
namespace {

// In the order of Kind.
constexpr std::array<std::string_view, 13> kKindNames = {
    "null",   "boolean", "int",   "long",  "float", "double", "bytes",
    "string", "enum",    "fixed", "array", "map",   "record"};

// A manifest's schema has a depth of 6 and about 80 types.
constexpr int kMaxDepth = 32;
constexpr int kMaxTypes = 10'000;

// Whether a value of the type takes no bytes, so that a list of any length would cost none.
bool Weightless(const Node& type) {
  return type.kind == Kind::kNull ||
         (type.kind == Kind::kRecord && std::ranges::all_of(type.children, Weightless));
}

[[noreturn]] void ThrowBeyondUs(std::string_view what) {
  throw Unsupported("unsupported Avro: its schema {}", what);
}

class SchemaParser {
 public:
  Node Parse(const Json& json, int depth) {
    if (depth > kMaxDepth || ++types_ > kMaxTypes) ThrowBeyondUs("is too large");
    if (json.is_array()) {
      Node choice{.kind = Kind::kUnion};
      for (const Json& branch : json) choice.children.push_back(Parse(branch, depth + 1));
      return choice;
    }
    const Json& type = json.is_object() ? json.at("type") : json;
    if (!type.is_string()) return Parse(type, depth + 1);
    const auto& name = type.get_ref<const std::string&>();
    const auto* known = std::ranges::find(kKindNames, name);
    if (known == kKindNames.end()) {
      const auto definition = named_.find(Unqualified(name));
      if (definition == named_.end()) ThrowDamaged("its schema names an undefined type");
      return Parse(*definition->second, depth + 1);
    }
    Node node{.kind = static_cast<Kind>(known - kKindNames.begin())};
    if (node.kind == Kind::kFixed) {
      node.size = IntegerIn<std::int64_t>(json.at("size"), "size");
      if (node.size < 0) ThrowDamaged("its schema has a fixed type of negative size");
      if (node.size == 0) ThrowBeyondUs("has a fixed type of no size");
    } else if (node.kind == Kind::kArray || node.kind == Kind::kMap) {
      node.children.push_back(
          Parse(json.at(node.kind == Kind::kArray ? "items" : "values"), depth + 1));
      if (Weightless(node.children.front())) ThrowBeyondUs("has a list of nothing");
    } else if (node.kind == Kind::kRecord) {
      for (const Json& field : json.at("fields")) {
        node.children.push_back(Parse(field.at("type"), depth + 1));
        node.children.back().field_id =
            IntegerIn<int>(field.value("field-id", Json(-1)), "field-id");
      }
    }
    if (json.contains("name")) named_[Unqualified(json.at("name").get<std::string>())] = &json;
    return node;
  }

 private:
  static std::string Unqualified(const std::string& name) {
    return name.substr(name.rfind('.') + 1);
  }

  std::map<std::string, const Json*> named_;
  int types_ = 0;
};

}  // namespace

Node ParseSchema(std::string_view json) {
  try {
    return SchemaParser().Parse(ParseJson(json), 0);
  } catch (const Json::exception& error) {
    ThrowDamaged(fmt::format("its schema cannot be read: {}", error.what()));
  }
}

}  // namespace mwhist::iceberg::avro
