import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;

import org.apache.cassandra.db.Mutation;
import org.apache.cassandra.db.commitlog.CommitLogDescriptor;
import org.apache.cassandra.db.commitlog.CommitLogReadHandler;
import org.apache.cassandra.db.commitlog.CommitLogReader;
import org.apache.cassandra.db.marshal.UTF8Type;
import org.apache.cassandra.db.partitions.Partition;
import org.apache.cassandra.io.util.File;
import org.apache.cassandra.triggers.ITrigger;

/**
 * Times Cassandra's own reader, without its garbage collection. It is a trigger so that it runs
 * inside the node, which has the schema. The key of the row that sets it off is the segment, and
 * the file "result" beside that gets the number of entries and the seconds of processor time.
 */
public final class CommitLogTiming implements ITrigger, CommitLogReadHandler {
    private long entries;

    @Override
    public Collection<Mutation> augment(Partition request) {
        Path segment = Path.of(UTF8Type.instance.compose(request.partitionKey().getKey()));
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        try {
            entries = 0;
            long began = threads.getCurrentThreadCpuTime();
            new CommitLogReader().readCommitLogSegment(this, new File(segment), false);
            double seconds = (threads.getCurrentThreadCpuTime() - began) / 1e9;
            Files.writeString(segment.resolveSibling("result"), entries + " " + seconds);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
        return List.of();
    }

    @Override
    public boolean shouldSkipSegmentOnError(CommitLogReadException error) throws IOException {
        throw error;
    }

    @Override
    public void handleUnrecoverableError(CommitLogReadException error) throws IOException {
        throw error;
    }

    @Override
    public void handleMutation(Mutation mutation, int size, int at, CommitLogDescriptor file) {
        entries++;
    }
}
