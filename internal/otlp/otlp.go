// Package otlp sets up OpenTelemetry's tracing from its standard environment variables.
//
// Sampling, batching, resources and the encoding are those of the official SDK. Only the
// HTTP request is made here: the SDK's own client brings in all of gRPC for one message
// type, whose bytes are the same as those of TracesData.
package otlp

import (
	"context"
	"log/slog"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

// FromEnvironment returns a provider that exports over OTLP/HTTP, or nil if the variables
// ask for none. Call flush before the process ends.
func FromEnvironment(ctx context.Context, log *slog.Logger) (_ trace.TracerProvider, flush func(), _ error) {
	exporter := strings.ToLower(os.Getenv("OTEL_TRACES_EXPORTER"))
	if strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") || exporter == "none" || exporter != "otlp" && setting("ENDPOINT") == "" {
		return nil, func() {}, nil
	}
	c, err := newClient()
	if err != nil {
		return nil, nil, err
	}
	about, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "streamproxy")), resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		return nil, nil, err
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn("traces were not exported", "error", err) }))
	provider := sdk.NewTracerProvider(sdk.WithBatcher(otlptrace.NewUnstarted(c)), sdk.WithResource(about))
	return provider, func() {
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		if err := provider.Shutdown(last); err != nil {
			otel.Handle(err)
		}
	}, nil
}
