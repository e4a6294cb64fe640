package org.ofi4j.sim;

import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** Collects the stalls and standstills that simulations log, and keeps them off the console. */
final class Warnings extends Handler implements AutoCloseable {
    final List<String> stalls = new CopyOnWriteArrayList<>();
    final BlockingQueue<String> standstills = new LinkedBlockingQueue<>();
    private final Logger logger = Logger.getLogger("org.ofi4j");

    Warnings() {
        logger.addHandler(this);
        logger.setUseParentHandlers(false);
    }

    @Override
    public void publish(LogRecord entry) {
        if (entry.getMessage().startsWith("STALL on sim:")) {
            stalls.add(entry.getMessage());
        } else if (entry.getMessage().startsWith("the simulation stands still")) {
            standstills.add(entry.getMessage());
        }
    }

    @Override
    public void flush() {}

    @Override
    public void close() {
        logger.removeHandler(this);
        logger.setUseParentHandlers(true);
    }
}
