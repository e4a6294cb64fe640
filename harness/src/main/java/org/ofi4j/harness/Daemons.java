package org.ofi4j.harness;

/** Starts threads that do not keep the JVM alive. */
public final class Daemons {
    /** What a thread does. */
    public interface Action {
        /** What this throws goes to the thread's handler of uncaught exceptions. */
        void run() throws Exception;
    }

    private Daemons() {}

    /** Starts one. */
    public static Thread start(String name, Action action) {
        Thread thread = new Thread(
                () -> {
                    try {
                        action.run();
                    } catch (Exception e) {
                        throw new IllegalStateException("the thread " + name + " met " + e, e);
                    }
                },
                name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }
}
