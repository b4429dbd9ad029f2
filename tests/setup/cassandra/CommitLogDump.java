import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.List;
import java.util.StringJoiner;

import org.apache.cassandra.config.DatabaseDescriptor;
import org.apache.cassandra.db.ClusteringBound;
import org.apache.cassandra.db.ClusteringPrefix;
import org.apache.cassandra.db.DeletionTime;
import org.apache.cassandra.db.Mutation;
import org.apache.cassandra.db.commitlog.CommitLogDescriptor;
import org.apache.cassandra.db.commitlog.CommitLogReadHandler;
import org.apache.cassandra.db.commitlog.CommitLogReader;
import org.apache.cassandra.db.marshal.UTF8Type;
import org.apache.cassandra.db.partitions.Partition;
import org.apache.cassandra.db.partitions.PartitionUpdate;
import org.apache.cassandra.db.rows.Cell;
import org.apache.cassandra.db.rows.ColumnData;
import org.apache.cassandra.db.rows.ComplexColumnData;
import org.apache.cassandra.db.rows.Row;
import org.apache.cassandra.io.util.File;
import org.apache.cassandra.triggers.ITrigger;
import org.apache.cassandra.utils.ByteBufferUtil;

/**
 * Lists the writes to the keyspace "random" as Cassandra's own reader finds them in the commit log.
 * It is a trigger so that it runs inside the node, which has the schema. The key of the row that
 * sets it off is the file to write.
 */
public final class CommitLogDump implements ITrigger {
    @Override
    public Collection<Mutation> augment(Partition request) {
        String path = UTF8Type.instance.compose(request.partitionKey().getKey());
        try (PrintWriter out = new PrintWriter(path, StandardCharsets.UTF_8)) {
            for (File segment : new File(DatabaseDescriptor.getCommitLogLocation()).tryList()) {
                new CommitLogReader().readCommitLogSegment(new Lister(out), segment, true);
            }
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
        return List.of();
    }

    private static final class Lister implements CommitLogReadHandler {
        private final PrintWriter out;
        private String partition;

        Lister(PrintWriter out) {
            this.out = out;
        }

        /** The node is still writing. The test asks again until it sees its last write. */
        @Override
        public boolean shouldSkipSegmentOnError(CommitLogReadException error) {
            return true;
        }

        @Override
        public void handleUnrecoverableError(CommitLogReadException error) throws IOException {
            throw error;
        }

        @Override
        public void handleMutation(Mutation mutation, int size, int at, CommitLogDescriptor file) {
            if (mutation.getKeyspaceName().equals("random")) {
                mutation.getPartitionUpdates().forEach(this::update);
            }
        }

        private void update(PartitionUpdate update) {
            partition = String.join(" ", "random." + update.metadata().name,
                hex(update.partitionKey().getKey()), update.partitionKey().getToken().toString());
            deletion(update.partitionLevelDeletion(), "partition_delete");
            update.deletionInfo().rangeIterator(false).forEachRemaining(range ->
                deletion(range.deletionTime(), "range_delete " + bound(range.deletedSlice().start())
                    + " " + bound(range.deletedSlice().end())));
            row(update.staticRow());
            update.forEach(this::row);
        }

        private void row(Row row) {
            String place = row.isStatic() ? "static" : values(row.clustering());
            if (!row.primaryKeyLivenessInfo().isEmpty()) {
                line(row.primaryKeyLivenessInfo().timestamp(), "row " + place);
            }
            deletion(row.deletion().time(), "row_delete " + place);
            for (ColumnData data : row) {
                if (data instanceof ComplexColumnData) {
                    deletion(((ComplexColumnData) data).complexDeletion(),
                        "column_delete " + place + " " + data.column().name);
                }
            }
            for (Cell<?> cell : row.cells()) {
                line(cell.timestamp(), String.join(" ", cell.isTombstone() ? "cell_delete" : "cell",
                    place, cell.column().name.toString(),
                    cell.path() == null ? "-" : hex(cell.path().get(0))));
            }
        }

        private void deletion(DeletionTime deletion, String change) {
            if (!deletion.isLive()) {
                line(deletion.markedForDeleteAt(), change);
            }
        }

        private void line(long timestamp, String change) {
            out.println(partition + " " + timestamp + " " + change);
        }
    }

    private static String bound(ClusteringBound<?> bound) {
        return values(bound) + (bound.isInclusive() ? "in" : "ex");
    }

    private static String values(ClusteringPrefix<?> prefix) {
        StringJoiner values = new StringJoiner(",", "(", ")");
        for (ByteBuffer value : prefix.getBufferArray()) {
            values.add(value == null ? "null" : hex(value));
        }
        return values.toString();
    }

    private static String hex(ByteBuffer bytes) {
        return ByteBufferUtil.bytesToHex(bytes);
    }
}
