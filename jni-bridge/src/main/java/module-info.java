/** The {@code native:} and {@code soft:} targets. */
module org.ofi4j.bridge {
    requires org.ofi4j;
    requires org.bytedeco.javacpp;

    provides org.ofi4j.spi.Provider with
            org.ofi4j.bridge.BridgeProvider;
}
