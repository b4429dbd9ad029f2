import java.io.BufferedReader;
import java.io.InputStreamReader;

import org.apache.cassandra.utils.Clock;

/**
 * The clock of the test node. Each line of standard input sets its offset in milliseconds. The end
 * of the input stops the node, so it cannot outlive the tests.
 */
public final class SteppableClock extends Clock.Default {
    private static volatile long offsetMillis;

    static {
        Thread reader = new Thread(SteppableClock::followInput, "clock-steps");
        reader.setDaemon(true);
        reader.start();
    }

    @Override
    public long currentTimeMillis() {
        return System.currentTimeMillis() + offsetMillis;
    }

    private static void followInput() {
        new BufferedReader(new InputStreamReader(System.in))
            .lines()
            .forEach(line -> offsetMillis = Long.parseLong(line));
        Runtime.getRuntime().halt(0);
    }
}
