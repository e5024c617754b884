// Lets tests give a table readings that no wiki would, in any order: `load_readings read FILE`,
// with mwhist's own options. The Parquet file has a row of the table's columns for each reading,
// with its time of reading as `row_update_dt` and "LOG_ID REVISION_ID" as `event_meta_id`.

#include <arrow/io/file.h>
#include <arrow/table.h>
#include <parquet/arrow/reader.h>

#include <array>
#include <memory>
#include <sstream>
#include <string>
#include <utility>

#include "base/arrow_status.h"
#include "cli/command.h"
#include "cli/session.h"
#include "columnar/row_batch.h"
#include "load/event_loader.h"

namespace mwhist {
namespace {

std::shared_ptr<arrow::RecordBatch> ReadFile(const std::string& path) {
  const auto file = Unwrap(arrow::io::ReadableFile::Open(path));
  const auto reader = Unwrap(parquet::arrow::OpenFile(file, arrow::default_memory_pool()));
  return Unwrap(Unwrap(reader->ReadTable())->CombineChunksToBatch());
}

void AddRead(cli::Command& program) {
  cli::Command command = program.Subcommand("read", "Load a file of readings");
  const auto path = std::make_shared<std::string>();
  command.Value("file", "FILE", *path, "The readings").Required();
  command.Run([path](cli::Session& session) {
    const store::Workspace workspace = session.OpenWorkspace();
    load::EventLoader loader(workspace, "read", {}, {});
    const std::shared_ptr<arrow::RecordBatch> batch = ReadFile(*path);
    Arena text;
    for (const model::Row& row : columnar::FromBatch(*batch, text)) {
      model::RebuiltRow reading = {row};
      std::istringstream(std::string(std::exchange(reading.row.event_meta_id, {}).value())) >>
          reading.log_id >> reading.revision_id;
      const Timestamp read_at = std::exchange(reading.row.row_update_dt, {}).value();
      loader.Add(0, reading, read_at);
    }
    loader.Commit(std::nullopt, [](store::StagedRun&) {});
  });
}

}  // namespace
}  // namespace mwhist

int main(int argc, char** argv) {
  return mwhist::cli::RunProgram(argc, argv, std::array{mwhist::AddRead});
}
