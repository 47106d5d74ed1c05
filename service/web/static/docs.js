// Starts Swagger UI. Its default validator is another host's, so that is turned off.

SwaggerUIBundle({ url: "openapi.json", dom_id: "#docs", deepLinking: true, validatorUrl: null });
