package org.ofi4j.stress.cases;

import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** Collects the stall warnings that have some words, and keeps all warnings off the console until it closes. */
final class StallLog extends Handler implements AutoCloseable {
    final BlockingQueue<String> stalls = new LinkedBlockingQueue<>();

    private final Logger logger = Logger.getLogger("org.ofi4j");
    private final String words;

    StallLog(String words) {
        this.words = words;
        logger.addHandler(this);
        logger.setUseParentHandlers(false);
    }

    @Override
    public void publish(LogRecord entry) {
        if (entry.getMessage().startsWith("STALL") && entry.getMessage().contains(words)) {
            stalls.add(entry.getMessage());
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
