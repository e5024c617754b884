#include "iceberg/spec/avro.h"

#include <gtest/gtest.h>

#include <optional>

#include "base/error.h"

namespace mwhist::iceberg::avro {
namespace {

std::string FileOfOneLong(const std::string& schema) {
  FileWriter writer(schema, {});
  writer.NewRecord().Long(1);
  return std::move(writer).Finish();
}

std::optional<Cause> CauseOfRefusal(const std::string& file) {
  try {
    FileReader(file).ForEachRecord([](Decoder& in, const Node& type) { in.Skip(type); });
    return std::nullopt;
  } catch (const Error& error) {
    return error.cause();
  }
}

TEST(AvroRefusal, OfMalformedBytesIsCorrupt) {
  const std::string whole = FileOfOneLong(R"("long")");
  ASSERT_EQ(CauseOfRefusal(whole), std::nullopt);
  EXPECT_EQ(CauseOfRefusal("not Avro"), Cause::kCorrupt);
  EXPECT_EQ(CauseOfRefusal(whole.substr(0, whole.size() - 1)), Cause::kCorrupt);
  for (const char* schema : {"{", R"("double")", R"("undefined")", R"({"type":"array"})"}) {
    EXPECT_EQ(CauseOfRefusal(FileOfOneLong(schema)), Cause::kCorrupt) << schema;
  }
}

TEST(AvroRefusal, OfAValidSchemaBeyondOurLimitsIsUnsupported) {
  std::string deep = R"("long")";
  for (int i = 0; i < 40; ++i) deep = fmt::format(R"({{"type":"array","items":{}}})", deep);
  for (const std::string& schema : std::vector<std::string>{
           deep, R"({"type":"array","items":"null"})", R"({"type":"fixed","name":"f","size":0})"}) {
    EXPECT_EQ(CauseOfRefusal(FileOfOneLong(schema)), Cause::kUnsupported) << schema;
  }
}

}  // namespace
}  // namespace mwhist::iceberg::avro
